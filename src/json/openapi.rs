//! Writes the OpenAPI 3.1 document from the declarations of operations, replies and options.

use serde_json::{Map, Value, json};

use super::{ROOT, ROUTES, Route};
use crate::analysis::{ANALYSES, Analysis};
use crate::error::{Code, Error};
use crate::format::read_options;
use crate::options::{Declaration, Kind};
use crate::service::Described;
use crate::service::schema::{Field, Occurs, Scalar, Type};

const FAILURES: [(&str, &str); 8] = [
    ("400", "The input or an option is refused."),
    ("401", "The server needs a token."),
    ("403", "The request came by a way that is not allowed, or needs a key."),
    ("404", "Nothing has this id or name."),
    ("409", "The job has not finished, or was cancelled."),
    ("413", "The request is past a limit."),
    ("429", "Too many requests came; try again."),
    ("503", "The queue or the disk is full; try again later."),
];

pub fn openapi(base_url: &str) -> Value {
    let mut paths = json!({
        "/jobs/{jobId}/files/{name}": download("downloadFile", "One result file.", &["jobId", "name"]),
        "/jobs/{jobId}/results.zip": download("downloadZip", "All result files.", &["jobId"]),
    });
    let mut records = Vec::new();
    for route in &ROUTES {
        paths[format!("{ROOT}{}", route.path)][route.method.to_lowercase()] = operation(route);
        route.operation().gives.collect_records(&mut records);
    }
    let mut schemas = json!({ "Error": error() });
    for record in records {
        schemas[record.name] = object(record.fields);
    }
    super::table::describe_as_arrays(&mut schemas);
    for analysis in ANALYSES {
        schemas[launch_name(analysis)] = launch(analysis);
    }
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "bioNMF",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Finds structure in gene-expression matrices. Upload a matrix, launch \
                            an analysis, wait until it has finished, and get the results.",
        },
        "servers": [{ "url": base_url }],
        "security": [{ "token": [] }, {}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": { "token": {
                "type": "http",
                "scheme": "bearer",
                "description": "Your token. Where the server has none, a random key of your own.",
            } },
        },
    })
}

fn operation(route: &Route) -> Value {
    let operation = route.operation();
    let mut parameters = Vec::new();
    for field in operation.takes {
        if route.path.contains(&format!("{{{}}}", field.name)) {
            parameters.push(parameter(field.name, "path", schema(field.kind), field.help));
        } else if route.query_fields().any(|name| name == field.name) {
            parameters.push(parameter(field.name, "query", schema(field.kind), field.help));
        } else if let Type::ReadOptions = field.kind {
            let of_option = |declared: Declaration| {
                parameter(declared.name, "query", option(&declared), declared.help)
            };
            parameters.extend(read_options().into_iter().map(of_option));
        }
    }
    let content = |kind: &str, schema: Value| json!({ kind: { "schema": schema } });
    let mut responses = failures();
    responses["200"] = json!({ "description": "Done.", "content": content("application/json", schema(operation.gives)) });
    let mut described = json!({
        "operationId": operation.name,
        "description": operation.about,
        "parameters": parameters,
        "responses": responses,
    });
    if route.is_upload() {
        let bytes =
            content("application/octet-stream", json!({ "type": "string", "format": "binary" }));
        described["requestBody"] = json!({ "required": true, "content": bytes });
    } else if operation.takes.iter().any(|field| matches!(field.kind, Type::Analysis)) {
        let choices = ANALYSES.iter().map(|analysis| reference(&launch_name(analysis)));
        let choice = content("application/json", json!({ "oneOf": Vec::from_iter(choices) }));
        described["requestBody"] = json!({ "required": true, "content": choice });
    }
    described
}

fn download(name: &str, about: &str, fields: &[&str]) -> Value {
    let in_path = |name: &&str| parameter(name, "path", json!({ "type": "string" }), "");
    let mut responses = failures();
    let bytes = json!({ "*/*": {} });
    responses["200"] = json!({ "description": "The whole, with an ETag.", "content": bytes });
    responses["206"] = json!({ "description": "The Range that was asked for.", "content": bytes });
    responses["304"] = json!({ "description": "It has the ETag of If-None-Match." });
    responses["416"] = json!({ "description": "The Range lies past its end." });
    let parameters = Vec::from_iter(fields.iter().map(in_path));
    json!({ "get": {
        "operationId": name, "description": about, "parameters": parameters, "responses": responses,
    } })
}

fn failures() -> Value {
    let content = json!({ "application/json": { "schema": reference("Error") } });
    let failure = |about: &str| json!({ "description": about, "content": content });
    let others = ("default", "The fault is the server's.");
    FAILURES.into_iter().chain([others]).map(|(status, about)| (status, failure(about))).collect()
}

fn parameter(name: &str, place: &str, schema: Value, help: &str) -> Value {
    let is_required = place == "path";
    json!({ "name": name, "in": place, "required": is_required, "description": help, "schema": schema })
}

fn launch(analysis: &Analysis) -> Value {
    let route = ROUTES.iter().find(|route| route.operation == "launchAnalysis").expect("declared");
    let described = |declared: Declaration| {
        let mut schema = option(&declared);
        schema["description"] = declared.help.into();
        (declared.name.to_owned(), schema)
    };
    let options: Map<_, _> = analysis.declarations().into_iter().map(described).collect();
    let mut launch = object(route.operation().takes);
    launch["description"] = analysis.about.into();
    launch["additionalProperties"] = false.into();
    launch["properties"]["analysis"] = json!({ "const": analysis.name });
    launch["properties"]["options"] =
        json!({ "type": "object", "properties": options, "additionalProperties": false });
    launch
}

/// Defaults are only described: a client that filled them in would hide what the user chose.
fn option(option: &Declaration) -> Value {
    let mut schema = match &option.kind {
        Kind::Integer { min, max } => json!({ "type": "integer", "minimum": min, "maximum": max }),
        Kind::Number { min, max } => json!({ "type": "number", "minimum": min, "maximum": max }),
        Kind::Flag => json!({ "type": "boolean" }),
        Kind::Choice(choices) => json!({ "type": "string", "enum": choices }),
        Kind::Text | Kind::File | Kind::Model => json!({ "type": "string" }),
        Kind::Matrices => json!({ "type": "array", "items": { "type": "string" } }),
    };
    schema["title"] = option.takes().into();
    schema
}

fn object(fields: &[Field]) -> Value {
    let property = |field: &Field| {
        let mut schema = match field.occurs {
            Occurs::Repeated => json!({ "type": "array", "items": schema(field.kind) }),
            Occurs::Once | Occurs::Optional => schema(field.kind),
        };
        schema["description"] = field.help.into();
        (field.name.to_owned(), schema)
    };
    let required = fields.iter().filter(|field| field.occurs != Occurs::Optional);
    json!({
        "type": "object",
        "properties": Map::from_iter(fields.iter().map(property)),
        "required": Vec::from_iter(required.map(|field| field.name)),
    })
}

fn schema(kind: Type) -> Value {
    match kind {
        Type::Scalar(Scalar::Text) | Type::Analysis => json!({ "type": "string" }),
        Type::Scalar(Scalar::Bytes) => json!({ "type": "string", "contentEncoding": "base64" }),
        Type::Scalar(Scalar::Time) => json!({ "type": "string", "format": "date-time" }),
        Type::Scalar(Scalar::Int32 | Scalar::Int64) => json!({ "type": "integer", "minimum": 0 }),
        // JSON has no NaN.
        Type::Scalar(Scalar::Number) => json!({ "type": ["number", "null"] }),
        Type::Scalar(Scalar::Cell) => json!({ "type": ["string", "number", "boolean", "null"] }),
        Type::Record(record) => reference(record.name),
        Type::ReadOptions => json!({ "type": "object" }),
    }
}

fn error() -> Value {
    let mut error = match Error::TYPE {
        Type::Record(record) => object(record.fields),
        _ => unreachable!("an error is a record"),
    };
    let properties = &mut error["properties"];
    properties["code"]["enum"] = Vec::from(Code::ALL.map(Code::name)).into();
    properties["message"] =
        json!({ "type": "string", "description": "The cause and the way out." });
    properties["passing"] =
        json!({ "type": "boolean", "description": "Whether the same request may succeed later." });
    error["required"] = json!(["code", "message"]);
    error
}

fn launch_name(analysis: &Analysis) -> String {
    format!("Launch{}", heck::AsUpperCamelCase(analysis.name))
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}
