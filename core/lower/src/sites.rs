//! The sites of inlined code.

use cranelift_entity::PrimaryMap;
use keelback_ir::Site;
use keelback_types::typed::SiteData;
use rustc_hash::FxHashMap;

pub struct Sites {
    table: PrimaryMap<Site, Option<SiteData>>,
    composed: FxHashMap<(Site, Site), Site>,
}

impl Sites {
    pub fn new(table: PrimaryMap<Site, Option<SiteData>>) -> Self {
        Self { table, composed: FxHashMap::default() }
    }

    pub fn into_table(self) -> PrimaryMap<Site, Option<SiteData>> {
        self.table
    }

    /// What `site` becomes once its function is inlined at `call`.
    pub fn inlined(&mut self, site: Site, call: Site) -> Site {
        if site == Site::CALLER {
            return call;
        }
        if call == Site::CALLER {
            return site;
        }
        if let Some(&known) = self.composed.get(&(site, call)) {
            return known;
        }
        let data = self.table[site].clone().expect("only the caller's site has no data");
        let caller = self.inlined(data.caller, call);
        let composed = self.table.push(Some(SiteData { caller, ..data }));
        self.composed.insert((site, call), composed);
        composed
    }
}
