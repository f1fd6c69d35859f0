//! A program as text, with the source line that each line came from.

use keelback_ir::Site;
use wasm_bindgen::prelude::*;

use crate::Program;

#[wasm_bindgen(getter_with_clone)]
pub struct Listing {
    pub text: String,
    /// A line of the source, counted from 1, or 0.
    pub origins: Vec<u32>,
}

#[wasm_bindgen]
impl Program {
    pub fn ir(&self) -> Listing {
        let text = format!("{:#}", self.script.compiled.module);
        self.listing(text.lines().map(|line| {
            let marked =
                line.split_once('\t').and_then(|(site, rest)| Some((site.parse().ok()?, rest)));
            marked.map_or((Site::CALLER, line), |(site, rest)| (Site::from_u32(site), rest))
        }))
    }

    pub fn wasm(&self) -> Result<Listing, JsError> {
        let (sites, mut text) = (&self.emitted.sites, String::new());
        let site_at = |offset: usize| {
            let started = &sites[..sites.partition_point(|&(start, _)| start <= offset)];
            started.last().map_or(Site::CALLER, |&(_, site)| site)
        };
        let printer = wasmprinter::Config::new();
        let lines = printer.offsets_and_lines(&self.emitted.bytes, &mut text);
        let lines = lines.map_err(|error| JsError::new(&error.to_string()))?;
        Ok(self.listing(lines.map(|(offset, line)| {
            (offset.map_or(Site::CALLER, |offset| site_at(offset as usize)), line.trim_end())
        })))
    }
}

impl Program {
    fn listing<'a>(&self, lines: impl Iterator<Item = (Site, &'a str)>) -> Listing {
        let sites = self.script.compiled.interface.sites.values();
        let source_lines: Vec<u32> =
            sites.map(|site| site.as_ref().map_or(0, |site| site.location.line())).collect();
        let (origins, lines): (_, Vec<_>) =
            lines.map(|(site, line)| (source_lines[site.as_u32() as usize], line)).unzip();
        Listing { text: lines.join("\n"), origins }
    }
}
