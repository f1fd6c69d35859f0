//! Estimates what a plan gains, and picks its width. The unit is one simple instruction.

use keelback_ir::low::{Arithmetic, Binary, Body, Inst, Kind, Op, Scalar, Unary};
use keelback_ir::{Region, Value};

use super::Analyses;
use super::plan::{self, MOST_LANES, Plan};
use super::shapes::Shape;

/// The iterations that an inner loop is taken to run.
const TRIPS: f32 = 16.0;
/// How many times more than that the slowest lane takes, if each has its own number.
const STRAGGLING: f32 = 1.6;
/// The least that an iteration costs if it waits for a float from the one before.
const LATENCY: f32 = 8.0;
/// A branch that depends on data, beyond its arms.
const BRANCH: f32 = 3.0;
/// Moving a lane into a vector or out of it.
const LANE: f32 = 1.5;
/// An iteration that costs this much is worth running twice, rather than alone.
const HEAVY: f32 = 24.0;
/// Vectors are interleaved until the busiest loop has about this many instructions.
const INTERLEAVED: f32 = 64.0;

pub struct Estimate {
    /// How many times faster the loop should run.
    pub gain: f32,
    pub lanes: u8,
    /// The fewest iterations for which groups are tried.
    pub least_trips: u8,
    /// Whether the loop is known to be a whole number of groups.
    pub divides: bool,
    /// Whether the iterations that are left over share a last group with some that are done.
    pub overlaps: bool,
    /// Whether an iteration is short, and has no rare arm to skip.
    pub is_light: bool,
}

impl Estimate {
    pub fn of(body: &Body, plan: &Plan, analyses: &Analyses) -> Option<Self> {
        let (region, target) = (plan.counted.region, analyses.tuning.target);
        let lanes = target.vector_bytes / element_bytes(body, plan);
        let mut model =
            Model { body, plan, analyses, lanes: lanes as f32, found: Found::default() };
        let (mut total, mut serial) = (Cost { scalar: 2.0, vector: 1.0 }, 0.0);
        let is_innermost = analyses.summaries[region].loops == 0;
        for (inst, &is_serial) in body[region].insts.iter().zip(&plan.is_serial) {
            if !is_serial {
                total.add(model.inst(inst, region, 0), 1.0);
            } else if is_innermost && plan::is_regrouped(inst) {
                // These are the few iterations that regrouping left over.
                return None;
            } else {
                serial += model.inst(inst, region, 0).scalar + 0.5;
            }
        }
        let accesses = plan.touches.iter().filter(|touch| plan.is_serial[touch.position]);
        serial += accesses.count() as f32;
        let tests = plan.tests.iter().filter(|&&pair| !plan.is_tested_once(pair));
        total.vector += tests.map(|pair| model.test(pair.1)).sum::<f32>();
        let least = if plan.has_serial_part() { LATENCY } else { 0.0 };
        let scalar = (total.scalar + serial).max(least);
        let vector =
            total.vector / model.lanes + if least > 0.0 { (serial + 3.0).max(least) } else { 0.0 };

        let int = |value| analyses.definitions.int(value).map(i128::from);
        let trips = int(plan.counted.stop).zip(int(plan.counted.start)).map(|(a, b)| a - b);
        let Found { gathers, diverges, inner, has_rare_arms } = model.found;
        let busiest = if is_innermost { total.vector * 2.0 } else { inner };
        let interleave = match (INTERLEAVED / busiest.max(1.0)) as u32 {
            _ if gathers || busiest > 2.0 * INTERLEAVED => 1,
            // Many lanes leave many iterations over.
            _ if !is_innermost && (diverges || target.vector_bytes >= 64) => 2,
            // A run of accumulators is one group.
            2.. if is_innermost && trips.is_some_and(|trips| trips <= 32) => 8,
            fit if is_innermost => fit.clamp(1, 4),
            fit => fit.clamp(2, 4),
        };
        let most = trips.map_or(MOST_LANES, |trips| trips.clamp(1, MOST_LANES.into()) as u32);
        // Half a register of 32-bit lanes may be no vector at all.
        let fewest = if plan.touches.iter().any(|touch| touch.place.bytes() == 4) { 4 } else { 2 };
        let lanes = 1 << (lanes * interleave).max(fewest).min(most).ilog2();
        let divides = trips.is_some_and(|trips| trips % i128::from(lanes) == 0);
        let overlaps = scalar >= HEAVY && lanes >= 8 && !divides && plan.can_rerun();
        // Starting costs about as much as a light iteration or two.
        let least_trips = if divides || scalar >= 4.0 * HEAVY { lanes } else { lanes.max(8) };
        let is_light = scalar < 4.0 * HEAVY && !has_rare_arms;
        (lanes > 1).then_some(Self {
            gain: scalar / vector,
            lanes,
            least_trips,
            divides,
            overlaps,
            is_light,
        })
    }
}

/// The size of the lanes that most of the loop's vectors have.
fn element_bytes(body: &Body, plan: &Plan) -> u32 {
    let mut counts = [0; 4];
    body.walk(plan.counted.region, &mut |inst| {
        for &value in inst.args.iter().filter(|&&arg| plan.shapes.get(arg) == Shape::Varying) {
            let scalar = body.ty(value).scalar;
            counts[scalar.bytes().ilog2() as usize] += u32::from(scalar != Scalar::Bool);
        }
    });
    let stored = plan.touches.iter().filter(|touch| touch.is_store);
    stored.for_each(|touch| counts[touch.place.ty.bytes().ilog2() as usize] += 1);
    1 << (0..4).max_by_key(|&size| counts[size]).expect("there are sizes")
}

/// For one iteration alone, and for one vector of them.
#[derive(Clone, Copy, Default)]
struct Cost {
    scalar: f32,
    vector: f32,
}

impl Cost {
    fn add(&mut self, other: Self, times: f32) {
        self.scalar += other.scalar * times;
        self.vector += other.vector * times;
    }
}

#[derive(Default)]
struct Found {
    /// Whether the busiest code puts vectors together from lanes.
    gathers: bool,
    /// Whether an inner loop runs for only some lanes.
    diverges: bool,
    /// The largest vector cost of one iteration of an innermost loop.
    inner: f32,
    has_rare_arms: bool,
}

struct Model<'a> {
    body: &'a Body,
    plan: &'a Plan,
    analyses: &'a Analyses,
    /// In one register.
    lanes: f32,
    found: Found,
}

impl Model<'_> {
    /// `context` is the innermost masked region around it if there is one, and `loops` the number of
    /// inner loops.
    fn inst(&mut self, inst: &Inst, context: Region, loops: u32) -> Cost {
        let shapes = &self.plan.shapes;
        let mut total = Cost::default();
        if let Kind::Op(op) = inst.kind
            && !matches!(op, Op::Raise(_))
        {
            return self.operation(op, inst, shapes.is_masked(context), loops);
        }
        if shapes.is_check(inst) {
            total = Cost { scalar: 1.0, vector: 2.0 };
        }
        let is_loop = matches!(inst.kind, Kind::Loop(_) | Kind::For(_));
        for region in shapes.regions(inst) {
            let (is_masked, mut cost) = (shapes.is_masked(region), Cost::default());
            if self.body[region].cold {
                self.found.has_rare_arms = true;
                total.add(Cost { scalar: 1.0, vector: 2.0 }, 1.0);
                continue;
            }
            let context = if is_masked { region } else { context };
            for inner in &self.body[region].insts {
                cost.add(self.inst(inner, context, loops + u32::from(is_loop)), 1.0);
            }
            let is_choice = shapes.regions(inst).filter(|&arm| !self.body[arm].cold).count() == 2;
            if is_loop {
                let has_own_bounds = is_masked
                    && inst.kind == Kind::For(region)
                    && inst.args[..2].iter().any(|&bound| shapes.get(bound) != Shape::Uniform);
                cost.vector += if has_own_bounds { 6.0 } else { 0.0 };
                self.found.diverges |= shapes.is_masked(context);
                cost = self.repeated(region, cost);
            } else if is_choice && is_masked && shapes.is_erratic {
                cost.scalar = (cost.scalar + BRANCH) / 2.0;
                cost.vector += 1.0 + inst.results.len() as f32 / 2.0;
            } else if is_choice {
                let tests = if is_masked { 1.5 } else { 0.0 };
                cost = Cost { scalar: cost.scalar / 2.0, vector: cost.vector / 2.0 + tests };
            }
            total.add(cost, 1.0);
        }
        total
    }

    fn repeated(&mut self, region: Region, mut cost: Cost) -> Cost {
        cost.add(Cost { scalar: 2.0, vector: 1.0 }, 1.0);
        if self.analyses.summaries[region].loops == 0 {
            self.found.inner = self.found.inner.max(cost.vector);
        }
        if self.body[region].params.iter().any(|&param| self.body.ty(param).scalar.is_float()) {
            // Each iteration also waits to learn whether it is the last.
            let waits = if self.plan.shapes.is_masked(region) { 1.25 } else { 1.0 };
            cost.scalar = (cost.scalar * waits).max(LATENCY);
        }
        let shapes = &self.plan.shapes;
        if shapes.is_masked(region) {
            cost.vector = (cost.vector + 3.0) * if shapes.is_erratic { STRAGGLING } else { 1.0 };
        }
        Cost { scalar: cost.scalar * TRIPS, vector: cost.vector * TRIPS }
    }

    fn operation(&mut self, op: Op, inst: &Inst, is_masked: bool, loops: u32) -> Cost {
        let (scalar, shapes) = (self.scalar(op, inst), &self.plan.shapes);
        let is_access = matches!(op, Op::Load(_) | Op::Store(_));
        let shape = shapes.get(if is_access { inst.args[0] } else { inst.results[0] });
        let widths = inst.args.iter().skip(is_access.into()).chain(&inst.results);
        let bytes = widths.map(|&value| self.body.ty(value).bytes()).max().unwrap_or(1);
        let registers = self.lanes * bytes as f32 / self.analyses.tuning.target.vector_bytes as f32;
        let is_busiest = loops as usize == self.analyses.summaries[self.plan.counted.region].height;
        let vector = match op {
            Op::Arithmetic(op) if shape == Shape::Varying => match self.is_by_lanes(op, inst) {
                true => self.lanes * (scalar + 4.0 * LANE),
                false => scalar * registers.max(1.0),
            },
            _ if !is_access || shape == Shape::Uniform => scalar,
            // A cell stays in a register.
            _ if loops > 0 && self.plan.is_fixed(inst.args[0]) => 1.0,
            _ if shape.step() == Some(bytes.into()) => {
                let by_lanes = match op {
                    _ if !is_masked => 0.0,
                    Op::Load(_) if shapes.is_erratic => 2.0 * LANE * self.lanes,
                    _ if shapes.is_erratic && self.is_only_store(inst) => LANE * self.lanes,
                    _ => 2.0,
                };
                scalar * registers.max(1.0) + by_lanes
            }
            _ => {
                self.found.gathers |= is_busiest;
                let extracts = shape == Shape::Varying || is_masked;
                self.lanes * (scalar + if extracts { 4.0 * LANE } else { LANE })
            }
        };
        Cost { scalar, vector }
    }

    fn scalar(&self, op: Op, inst: &Inst) -> f32 {
        match op {
            Op::Const(_) | Op::Offset => 0.0,
            Op::Arithmetic(Arithmetic::Reinterpret | Arithmetic::Assume { .. }) => 0.0,
            // An index is scaled by its addressing mode, or stepped.
            Op::Arithmetic(Arithmetic::Binary(Binary::MulExact))
                if self.is_constant(inst.args[1]) =>
            {
                0.5
            }
            Op::Arithmetic(Arithmetic::Unary(Unary::Sqrt)) => 16.0,
            Op::Arithmetic(Arithmetic::Binary(Binary::Div | Binary::Rem)) => {
                let is_product =
                    self.body.ty(inst.args[1]).scalar.is_int() && self.is_constant(inst.args[1]);
                if is_product { 4.0 } else { 12.0 }
            }
            Op::Routine(_) => 80.0,
            _ => 1.0,
        }
    }

    /// Whether the target has no vector instruction for it.
    fn is_by_lanes(&self, op: Arithmetic, inst: &Inst) -> bool {
        use Binary::*;
        let [from, to] = [inst.args[inst.args.len() - 1], inst.results[0]]
            .map(|value| self.body.ty(value).scalar);
        let is_narrow = self.analyses.tuning.target.vector_bytes < 64;
        let varies = |at: usize| self.plan.shapes.get(inst.args[at]) != Shape::Uniform;
        match op {
            Arithmetic::Binary(Div | Rem | MulHigh) => from.is_int(),
            Arithmetic::Binary(Mul | MulExact) => is_narrow && from.is_int() && from.bytes() != 4,
            Arithmetic::Binary(MulOverflows) => from != Scalar::I64,
            Arithmetic::Binary(Shl | Shr) => is_narrow && varies(1),
            Arithmetic::Unary(Unary::LeadingZeros | Unary::TrailingZeros | Unary::CountOnes) => {
                true
            }
            Arithmetic::Convert if from.is_float() => to.is_int(),
            Arithmetic::Convert => is_narrow && to.is_float() && from.bytes() == 8,
            _ => false,
        }
    }

    /// Where several stores have one place, every lane is likely to make one.
    fn is_only_store(&self, inst: &Inst) -> bool {
        let stores = || self.plan.touches.iter().filter(|touch| touch.is_store);
        let own = stores().find(|touch| touch.pointer == inst.args[0]);
        stores().filter(|touch| own.is_some_and(|own| own.place == touch.place)).count() == 1
    }

    /// A test for overlap that each group makes.
    fn test(&self, touch: usize) -> f32 {
        let touch = &self.plan.touches[touch];
        if touch.is_in_loop && !touch.is_fixed { TRIPS } else { 2.0 }
    }

    fn is_constant(&self, value: Value) -> bool {
        self.analyses.definitions.constant(value).is_some()
    }
}
