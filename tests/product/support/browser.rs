//! A real Chromium, driven over WebDriver.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::server::agent;
use super::{Daemon, free_port, wait_for};

pub struct Browser {
    session: String,
    pub downloads: TempDir,
    _driver: Daemon,
}

impl Browser {
    pub fn start(scripts: bool) -> Self {
        let (port, downloads) = (free_port(), tempfile::tempdir().unwrap());
        let driver = Daemon(
            Command::new("chromedriver")
                .arg(format!("--port={port}"))
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        );
        wait_for("chromedriver", || std::net::TcpStream::connect(("127.0.0.1", port)).ok());
        let flags = "--headless --disable-gpu --disable-background-networking --disable-component-update --no-proxy-server --disable-dev-shm-usage";
        let args: Vec<&str> = flags
            .split(' ')
            .chain(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
            .collect();
        let prefs = json!({
            "download.default_directory": downloads.path(),
            "profile.managed_default_content_settings.javascript": if scripts { 1 } else { 2 },
        });
        let mut browser = Self {
            session: format!("http://127.0.0.1:{port}/session"),
            downloads,
            _driver: driver,
        };
        let started = browser.post("", json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": args, "prefs": prefs } } } }));
        browser.session += &format!("/{}", started.unwrap()["sessionId"].as_str().unwrap());
        browser
    }

    pub fn open(&self, url: &str) {
        self.post("/url", json!({ "url": url })).unwrap();
    }

    pub fn address(&self) -> String {
        self.property("html", "baseURI").as_str().unwrap().to_owned()
    }

    /// `button` is back, forward or refresh.
    pub fn press(&self, button: &str) {
        self.post(&format!("/{button}"), json!({})).unwrap();
    }

    /// The value of the script's promise.
    pub fn run(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({ "script": script, "args": [] })).unwrap()
    }

    pub fn wait_for_text(&self, selector: &str, words: &str) {
        wait_for(words, || self.text(selector).contains(words).then_some(()));
    }

    /// As a user drags it in from a file manager.
    pub fn drop_in(&self, path: &std::path::Path) {
        for kind in ["dragEnter", "dragOver", "drop"] {
            let data = json!({ "items": [], "files": [path], "dragOperationsMask": 1 });
            self.devtools(
                "Input.dispatchDragEvent",
                json!({ "type": kind, "x": 200, "y": 200, "data": data }),
            );
        }
    }

    fn devtools(&self, cmd: &str, params: Value) -> Value {
        self.post("/goog/cdp/execute", json!({ "cmd": cmd, "params": params })).unwrap()
    }

    /// What follows happens inside the page's first frame.
    pub fn enter_frame(&self) {
        self.post("/frame", json!({ "id": 0 })).unwrap();
    }

    pub fn click(&self, selector: &str) {
        wait_for(selector, || {
            self.post(&format!("{}/click", self.find(selector)?), json!({})).ok()
        });
    }

    /// Into a file's field it types the file's path. U+E007 is the Enter key.
    pub fn type_into(&self, selector: &str, text: &str) {
        wait_for(selector, || {
            self.post(&format!("{}/value", self.find(selector)?), json!({ "text": text })).ok()
        });
    }

    /// Waits for the element.
    pub fn property(&self, selector: &str, name: &str) -> Value {
        let script = "const found = document.querySelector(arguments[0]); return found && [found[arguments[1]]]";
        let ask = || {
            self.post("/execute/sync", json!({ "script": script, "args": [selector, name] }))
                .ok()?
                .get(0)
                .cloned()
        };
        wait_for(selector, ask)
    }

    pub fn text(&self, selector: &str) -> String {
        self.property(selector, "textContent").as_str().unwrap().to_owned()
    }

    pub fn find(&self, selector: &str) -> Option<String> {
        let found =
            self.post("/element", json!({ "using": "css selector", "value": selector })).ok()?;
        Some(format!("/element/{}", found.as_object()?.values().next()?.as_str()?))
    }

    /// Checks that the page fits a phone. With SCREENSHOTS naming a folder, it saves pictures there.
    pub fn look(&self, name: &str) {
        for width in [360, 1280] {
            self.devtools(
                "Emulation.setDeviceMetricsOverride",
                json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false }),
            );
            assert!(
                self.property("html", "scrollWidth").as_u64() <= Some(width),
                "{name} is too wide"
            );
            if let Ok(folder) = std::env::var("SCREENSHOTS") {
                let height = self.property("html", "scrollHeight").as_u64().min(Some(6000));
                let clip = json!({ "x": 0, "y": 0, "width": width, "height": height, "scale": 1 });
                let picture = self.devtools(
                    "Page.captureScreenshot",
                    json!({ "captureBeyondViewport": true, "clip": clip }),
                );
                let picture = base64::Engine::decode(
                    &base64::prelude::BASE64_STANDARD,
                    picture["data"].as_str().unwrap(),
                );
                std::fs::write(format!("{folder}/{name}-{width}.png"), picture.unwrap()).unwrap();
            }
        }
    }

    fn post(&self, path: &str, body: Value) -> Result<Value, Value> {
        let mut reply =
            agent().post(format!("{}{path}", self.session)).send(body.to_string()).unwrap();
        let value = serde_json::from_slice::<Value>(&reply.body_mut().read_to_vec().unwrap())
            .unwrap()["value"]
            .take();
        if reply.status() == 200 { Ok(value) } else { Err(value) }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        agent().delete(&self.session).call().ok();
    }
}
