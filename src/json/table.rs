//! A table's page in JSON has `columns` and `rows`, and each row is a plain array, as data frames take it.

use serde_json::{Value, json};

use crate::service::Tree;

pub fn as_arrays(page: Tree) -> Tree {
    let Tree::Record(fields) = page else { return page };
    let cells = |row| match row {
        Tree::Record(mut fields) => fields.remove(0).1,
        other => other,
    };
    let translate = |field| match field {
        ("column", columns) => ("columns", columns),
        ("row", Tree::List(rows)) => ("rows", Tree::List(rows.into_iter().map(cells).collect())),
        other => other,
    };
    Tree::Record(fields.into_iter().map(translate).collect())
}

/// Changes the OpenAPI schemas in the same way.
pub fn describe_as_arrays(schemas: &mut Value) {
    let cells = schemas["TableRow"]["properties"]["cell"].take();
    schemas.as_object_mut().expect("an object").shift_remove("TableRow");
    let page = &mut schemas["TablePage"];
    let mut fields = page["properties"].take();
    fields["row"]["items"] = cells;
    page["properties"] = json!({
        "columns": fields["column"],
        "rows": fields["row"],
        "total": fields["total"],
        "totalColumns": fields["totalColumns"],
    });
    page["required"] = json!(["columns", "rows", "total", "totalColumns"]);
}
