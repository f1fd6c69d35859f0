//! Writes arithmetic as LLVM text. No float operation has a fast-math flag.

use std::cmp::Ordering;

use keelback_ir::low::{Arithmetic, Binary, Scalar, Ty, Unary, Word};

use super::function::Writer;
use super::syntax::{Operand, Type, list, with_lanes};

impl Writer<'_> {
    pub fn arithmetic(&mut self, op: Arithmetic, args: &[Operand], ty: Ty) -> Operand {
        match op {
            Arithmetic::Unary(op) => self.unary(op, &args[0]),
            Arithmetic::Binary(op) => self.binary(op, &args[0], &args[1]),
            Arithmetic::Fma => self.intrinsic("fma", args, ty),
            Arithmetic::Select => self.value(ty, format_args!("select {}", list(args))),
            Arithmetic::Convert => self.convert(&args[0], ty),
            Arithmetic::Reinterpret => self.cast("bitcast", &args[0], ty),
            Arithmetic::Assume { min, max } => self.assume(&args[0], min, max),
        }
    }

    fn unary(&mut self, op: Unary, a: &Operand) -> Operand {
        let (ty, float) = (a.ty, a.ty.scalar.is_float());
        let only = std::slice::from_ref(a);
        // The flag says that the result is defined for every operand.
        let total = [a.clone(), Operand::constant(Ty::BOOL, 0)];
        match op {
            Unary::Neg if float => self.value(ty, format_args!("fneg {a}")),
            Unary::Neg => self.binary(Binary::Sub, &Operand::constant(ty, 0), a),
            Unary::Abs if float => self.intrinsic("fabs", only, ty),
            Unary::Abs if ty.scalar.is_signed() => self.intrinsic("abs", &total, ty),
            Unary::Abs => a.clone(),
            Unary::Not => self.binary(Binary::Xor, a, &Operand::constant(ty, Word::MAX)),
            Unary::Sqrt => self.intrinsic("sqrt", only, ty),
            Unary::Floor => self.intrinsic("floor", only, ty),
            Unary::Ceil => self.intrinsic("ceil", only, ty),
            Unary::Trunc => self.intrinsic("trunc", only, ty),
            Unary::Round => self.intrinsic("roundeven", only, ty),
            Unary::LeadingZeros => self.intrinsic("ctlz", &total, ty),
            Unary::TrailingZeros => self.intrinsic("cttz", &total, ty),
            Unary::CountOnes => self.intrinsic("ctpop", only, ty),
        }
    }

    fn binary(&mut self, op: Binary, a: &Operand, b: &Operand) -> Operand {
        let (ty, scalar) = (a.ty, a.ty.scalar);
        let pick = |float, signed, unsigned| match scalar {
            _ if scalar.is_float() => float,
            _ if scalar.is_signed() => signed,
            _ => unsigned,
        };
        let integer = |signed, unsigned| pick(unsigned, signed, unsigned);
        let both = || [a.clone(), b.clone()];
        let name = match op {
            Binary::Add => pick("fadd", "add", "add"),
            Binary::Sub => pick("fsub", "sub", "sub"),
            Binary::Mul => pick("fmul", "mul", "mul"),
            Binary::AddExact => integer("add nsw", "add nuw"),
            Binary::SubExact => integer("sub nsw", "sub nuw"),
            Binary::MulExact => integer("mul nsw", "mul nuw"),
            Binary::Div => pick("fdiv", "sdiv", "udiv"),
            Binary::Rem => integer("srem", "urem"),
            Binary::And => "and",
            Binary::Or => "or",
            Binary::Xor => "xor",
            Binary::Eq => pick("fcmp oeq", "icmp eq", "icmp eq"),
            Binary::Ne => pick("fcmp une", "icmp ne", "icmp ne"),
            Binary::Lt => pick("fcmp olt", "icmp slt", "icmp ult"),
            Binary::Le => pick("fcmp ole", "icmp sle", "icmp ule"),
            Binary::Below => "icmp ult",
            Binary::Shl => return self.shift("shl", a, b),
            Binary::Shr => return self.shift(integer("ashr", "lshr"), a, b),
            Binary::AddOverflows => return self.overflows(integer("sadd", "uadd"), a, b),
            Binary::SubOverflows => return self.overflows(integer("ssub", "usub"), a, b),
            Binary::MulOverflows => return self.overflows(integer("smul", "umul"), a, b),
            Binary::MulHigh => return self.high_product(integer("sext", "zext"), a, b),
            Binary::Min => return self.intrinsic(integer("smin", "umin"), &both(), ty),
            Binary::Max => return self.intrinsic(integer("smax", "umax"), &both(), ty),
            Binary::CopySign => return self.intrinsic("copysign", &both(), ty),
            Binary::AddAnyOrder | Binary::MulAnyOrder => unreachable!("the graph is legal"),
        };
        let result = if op.is_test() { Ty { scalar: Scalar::Bool, ..ty } } else { ty };
        self.value(result, format_args!("{name} {a}, {}", b.name))
    }

    fn shift(&mut self, name: &str, a: &Operand, count: &Operand) -> Operand {
        let mask = Operand::constant(a.ty, (8 * a.ty.scalar.bytes() - 1).into());
        let count = self.binary(Binary::And, count, &mask);
        self.value(a.ty, format_args!("{name} {a}, {}", count.name))
    }

    fn overflows(&mut self, name: &str, a: &Operand, b: &Operand) -> Operand {
        let flag = Ty { scalar: Scalar::Bool, ..a.ty };
        let ty = format!("{{{}, {}}}", Type(a.ty), Type(flag));
        let pair = self.register(format_args!("call {ty} @llvm.{name}.with.overflow({a}, {b})"));
        self.value(flag, format_args!("extractvalue {ty} {pair}, 1"))
    }

    fn high_product(&mut self, extend: &str, a: &Operand, b: &Operand) -> Operand {
        let wide = with_lanes("i128", a.ty.lanes);
        let [x, y] = [a, b].map(|half| self.register(format_args!("{extend} {half} to {wide}")));
        let product = self.register(format_args!("mul {wide} {x}, {y}"));
        let half = if a.ty.lanes == 1 { "64" } else { "splat (i128 64)" };
        let high = self.register(format_args!("lshr {wide} {product}, {half}"));
        self.value(a.ty, format_args!("trunc {wide} {high} to {}", Type(a.ty)))
    }

    pub fn convert(&mut self, a: &Operand, ty: Ty) -> Operand {
        let (from, to) = (a.ty.scalar, ty.scalar);
        let name = match (from, to) {
            _ if from == to => return a.clone(),
            (_, Scalar::Bool) => return self.binary(Binary::Ne, a, &Operand::constant(a.ty, 0)),
            (Scalar::Ptr, _) => "ptrtoint",
            (_, Scalar::Ptr) => "inttoptr",
            (Scalar::F32, Scalar::F64) => "fpext",
            (Scalar::F64, Scalar::F32) => "fptrunc",
            _ if from.is_float() => {
                let name = if to.is_signed() { "fptosi.sat" } else { "fptoui.sat" };
                return self.intrinsic(name, std::slice::from_ref(a), ty);
            }
            _ if to.is_float() && from.is_signed() => "sitofp",
            _ if to.is_float() => "uitofp",
            (Scalar::Bool, _) => "zext",
            _ => match from.bytes().cmp(&to.bytes()) {
                Ordering::Less if from.is_signed() => "sext",
                Ordering::Less => "zext",
                Ordering::Equal => return Operand { ty, name: a.name.clone() },
                Ordering::Greater => "trunc",
            },
        };
        self.cast(name, a, ty)
    }

    fn cast(&mut self, name: &str, a: &Operand, ty: Ty) -> Operand {
        self.value(ty, format_args!("{name} {a} to {}", Type(ty)))
    }

    /// The operand itself flows on, so that loop analysis sees through the assumption.
    fn assume(&mut self, a: &Operand, min: i64, max: i64) -> Operand {
        if a.ty.lanes == 1 {
            let [least, width] =
                [min, max.wrapping_sub(min)].map(|bound| Operand::constant(a.ty, bound as Word));
            let above = self.binary(Binary::Sub, a, &least);
            let inside = self.value(Ty::BOOL, format_args!("icmp ule {above}, {}", width.name));
            self.effect(format_args!("call void @llvm.assume({inside})"));
        }
        a.clone()
    }
}
