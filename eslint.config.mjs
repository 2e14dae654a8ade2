// scripts/test installs these into target/node, where the usual lookup would not find them.
import { createRequire } from "node:module";

const require = createRequire(new URL("target/node/", import.meta.url));

export default [require("@eslint/js").configs.recommended, { languageOptions: { globals: require("globals").browser } }];
