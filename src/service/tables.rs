//! `getTable`: a page of a result table, with typed cells.

use std::collections::BTreeMap;
use std::fs;

use super::account::Account;
use super::describe::Cell;
use super::parameters::count_up_to;
use super::replies::{TableColumn, TablePage, TableRow};
use super::requests::GetTable;
use super::results::{ResultFolder, StoredFile};
use crate::error::{Error, Result, quoted};
use crate::format::table::unguarded;
use crate::format::table_layout::{ColumnType, LAYOUTS_FILE, Layout, headings};

/// With their tags, so many cells and their text stay under the 10 MB that some clients read.
pub const MAX_PAGE_CELLS: usize = 50_000;
const MAX_PAGE_TEXT_BYTES: usize = 1 << 20;
const MAX_PAGE_COLUMNS: usize = 10_000;

impl Account<'_> {
    pub fn get_table(&self, request: GetTable) -> Result<TablePage> {
        let results = self.results(&request.job_id)?;
        let file = results.file(&request.name)?;
        self.make_room_for_reply()?;
        let layout = layout_of(&results, &file)?;
        let headings = headings(&file.path)?;
        let total_columns = headings.len();
        let count = |name, given, most: usize| count_up_to(name, given, most as i64);
        let offset = count("offset", request.offset, layout.rows)?.unwrap_or(0) as usize;
        let limit = count_up_to("limit", request.limit, i64::MAX)?.unwrap_or(u64::MAX) as usize;
        let first_column =
            count("firstColumn", request.first_column, total_columns.saturating_sub(1))?;
        let first_column = first_column.unwrap_or(0) as usize;

        let mut text_bytes = 0;
        let all_columns = headings.into_iter().zip(layout.column_types());
        let columns =
            all_columns.skip(first_column).take(MAX_PAGE_COLUMNS).take_while(|(name, _)| {
                text_bytes += name.len();
                text_bytes <= MAX_PAGE_TEXT_BYTES
            });
        let (names, types): (Vec<String>, Vec<ColumnType>) = columns.unzip();
        let mut rows = Vec::new();
        let most_rows = limit.min(MAX_PAGE_CELLS / types.len().max(1));
        for row in layout.rows_from(&file.path, offset)?.take(most_rows) {
            let row = row?;
            let texts = Vec::from_iter(row.iter().skip(first_column).take(types.len()));
            text_bytes += texts.iter().map(|text| text.len()).sum::<usize>();
            if text_bytes > MAX_PAGE_TEXT_BYTES && !rows.is_empty() {
                break;
            }
            rows.push(TableRow { cells: texts.into_iter().zip(&types).map(typed).collect() });
        }
        let column = |(name, kind): (String, &ColumnType)| TableColumn { name, kind: kind.name() };
        let columns = names.into_iter().zip(&types).map(column).collect();
        Ok(TablePage { columns, rows, total: layout.rows, total_columns })
    }
}

fn layout_of(results: &ResultFolder, file: &StoredFile) -> Result<Layout> {
    let layout = match results.file(LAYOUTS_FILE) {
        Ok(listing) => {
            let mut layouts: BTreeMap<String, Layout> =
                serde_json::from_slice(&fs::read(listing.path)?)?;
            layouts.remove(&file.name)
        }
        Err(_) => file.name.ends_with(".tsv").then(|| Layout::untyped(&file.path)).transpose()?,
    };
    layout.ok_or_else(|| {
        let message =
            format!("{} is no table with a header; getFile gives it as it is", quoted(&file.name));
        Error::bad_option("name", message)
    })
}

fn typed((text, kind): (&str, &ColumnType)) -> Cell {
    let cell = match kind {
        ColumnType::Text if text == "NA" => None,
        ColumnType::Label | ColumnType::Text => Some(Cell::Text(unguarded(text).to_owned())),
        ColumnType::Integer => text.parse().ok().map(Cell::Integer),
        ColumnType::Number => text.parse().ok().map(Cell::Number),
        ColumnType::Boolean => text.parse().ok().map(Cell::Boolean),
    };
    cell.unwrap_or(Cell::Missing)
}
