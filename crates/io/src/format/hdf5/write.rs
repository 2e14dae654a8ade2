//! A factorisation as an h5ad file with no X, to be joined to the user's own by its names.

use std::path::Path;

use hdf5_pure::{AttrValue, DatasetBuilder, FileBuilder, GroupBuilder};

use crate::error::{Error, Result};
use crate::matrix::{Dense, Names};

/// `h` is transposed. It becomes `obsm["X_nmf"]`, W `varm["W"]`, and the clusters `obs["cluster"]`.
pub fn write_h5ad(
    path: &Path,
    names: &Names,
    [w, h]: [&Dense; 2],
    clusters: &[Option<usize>],
) -> Result<()> {
    let mut file = FileBuilder::new();
    for (name, value) in encoding("anndata", "0.1.0") {
        file.set_attr(name, value);
    }
    let mut obs = frame(file.create_group("obs"), &names.samples, &["cluster"]);
    let mut column = encoded(obs.create_group("cluster"), "categorical", "0.2.0");
    column.set_attr("ordered", AttrValue::U8(0));
    let numbers = Vec::from_iter((1..=h.columns()).map(|number| number.to_string()));
    strings(column.create_dataset("categories"), &numbers);
    let codes =
        Vec::from_iter(clusters.iter().map(|cluster| cluster.map_or(-1, |cluster| cluster as i32)));
    describe(column.create_dataset("codes").with_i32_data(&codes), "array");
    obs.add_group(column.finish());
    file.add_group(obs.finish());
    let var = frame(file.create_group("var"), &names.genes, &[]);
    file.add_group(var.finish());

    for (group, name, factor) in [("obsm", "X_nmf", h), ("varm", "W", w)] {
        let mut group = encoded(file.create_group(group), "dict", "0.1.0");
        let shape = [factor.rows() as u64, factor.columns() as u64];
        describe(
            group.create_dataset(name).with_f32_data(factor.values()).with_shape(&shape),
            "array",
        );
        file.add_group(group.finish());
    }
    Ok(std::fs::write(path, file.finish().map_err(Error::internal)?)?)
}

fn frame(group: GroupBuilder, index: &[String], columns: &[&str]) -> GroupBuilder {
    let mut group = encoded(group, "dataframe", "0.2.0");
    group.set_attr("_index", AttrValue::VarLenString("_index".to_owned()));
    let order = match columns {
        [] => AttrValue::F64Array(Vec::new()),
        _ => {
            AttrValue::VarLenStringArray(columns.iter().map(|&column| column.to_owned()).collect())
        }
    };
    group.set_attr("column-order", order);
    strings(group.create_dataset("_index"), index);
    group
}

fn strings(dataset: &mut DatasetBuilder, texts: &[String]) {
    dataset.with_vlen_strings(&Vec::from_iter(texts.iter().map(String::as_str)));
    describe(dataset, "string-array");
}

fn describe(dataset: &mut DatasetBuilder, kind: &str) {
    for (name, value) in encoding(kind, "0.2.0") {
        dataset.set_attr(name, value);
    }
}

fn encoded(mut group: GroupBuilder, kind: &str, version: &str) -> GroupBuilder {
    for (name, value) in encoding(kind, version) {
        group.set_attr(name, value);
    }
    group
}

fn encoding(kind: &str, version: &str) -> [(&'static str, AttrValue); 2] {
    let text = |text: &str| AttrValue::VarLenString(text.to_owned());
    [("encoding-type", text(kind)), ("encoding-version", text(version))]
}
