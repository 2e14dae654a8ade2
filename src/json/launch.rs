//! The body of `POST /api/v1/jobs`.

use std::io::Read;

use serde_json::{Map, Value};

use super::bad_request;
use crate::analysis::{ANALYSES, Analysis};
use crate::error::{Error, Result};
use crate::options::{Given, unknown};
use crate::service::{ChosenAnalysis, Operation, Parameters};

/// A launch holds only ids and options, and is read whole, so its size is limited.
const MAX_BYTES: usize = 64 << 10;

/// A field that is null or empty is an absent one, as over SOAP.
pub fn read(body: impl Read, operation: &Operation, parameters: &mut Parameters) -> Result<()> {
    let mut bytes = Vec::new();
    if body.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_BYTES {
        let message = format!(
            "the request is larger than the limit of {} KiB; a file goes in an upload of its own",
            MAX_BYTES >> 10
        );
        return Err(Error::past_limit(message));
    }
    let mut fields: Map<String, Value> = serde_json::from_slice(&bytes)
        .map_err(|error| bad_request(format!("the request is not a JSON object: {error}")))?;
    let options = options(fields.remove("options").unwrap_or_default())?;
    let known = Vec::from_iter(operation.takes.iter().map(|field| field.name).chain(["options"]));
    for (name, value) in fields {
        let field = known.iter().find(|known| **known == name);
        let field = field.ok_or_else(|| unknown("field", &name, &known))?;
        parameters.texts.extend(plain(&name, value)?.map(|text| (*field, text)));
    }
    if let Some(name) = parameters.texts.remove("analysis") {
        let names = Vec::from_iter(ANALYSES.iter().map(|analysis| analysis.name));
        let analysis = Analysis::named(&name);
        let refusal = || Error::bad_option("analysis", unknown("analysis", &name, &names).message);
        parameters.analysis =
            Some(ChosenAnalysis { analysis: analysis.ok_or_else(refusal)?, options });
    }
    Ok(())
}

fn options(value: Value) -> Result<Given> {
    let options = match value {
        Value::Null => Map::new(),
        Value::Object(options) => options,
        _ => return Err(bad_request("`options` must be an object").for_option("options")),
    };
    let mut given = Given::new();
    for (name, value) in options {
        let values = if let Value::Array(values) = value { values } else { vec![value] };
        for value in values {
            given.extend(plain(&name, value)?.map(|text| (name.clone(), text)));
        }
    }
    Ok(given)
}

fn plain(name: &str, value: Value) -> Result<Option<String>> {
    Ok(match value {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        // In JSON, 3.0 is as whole as 3.
        Value::Number(number) if number.is_f64() => number.as_f64().map(|x| x.to_string()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        Value::Array(_) | Value::Object(_) => {
            return Err(bad_request(format!("`{name}` takes a plain value")).for_option(name));
        }
    })
}
