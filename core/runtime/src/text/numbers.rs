//! The digits of floats, and how CPython and NumPy lay them out by default.

/// The size of a finite float, in decimal.
pub(crate) struct Decimal {
    /// The first is only zero if the number is.
    digits: String,
    /// The power of ten of the first digit.
    pub exponent: i32,
}

impl Decimal {
    /// No float has a digit other than zero this far along.
    const MOST_DIGITS: usize = 1100;

    /// The fewest digits that identify a float of this many bytes, which `x` holds exactly.
    pub fn shortest(x: f64, bytes: u8) -> Self {
        let mut buffer = ryu::Buffer::new();
        match bytes {
            2 => shortest_half(x.abs()),
            4 => Self::parse(buffer.format_finite(x.abs() as f32)),
            _ => Self::parse(buffer.format_finite(x.abs())),
        }
        .trimmed()
    }

    /// Correctly rounded to this many digits after the first.
    pub fn rounded(x: f64, places: usize) -> Self {
        Self::parse(&format!("{:.*e}", places.min(Self::MOST_DIGITS), x.abs())).padded(places + 1)
    }

    /// Correctly rounded to this many digits after the point.
    pub fn fixed(x: f64, places: usize) -> String {
        if let Some(scaled) = scaled(x.abs(), places) {
            let mut buffer = itoa::Buffer::new();
            let (digits, mut text) = (buffer.format(scaled), String::with_capacity(48));
            text.extend(std::iter::repeat_n('0', (places + 1).saturating_sub(digits.len())));
            text.push_str(digits);
            let whole = text.len() - places;
            return with_point(text, whole, false);
        }
        let mut text = format!("{:.*}", places.min(Self::MOST_DIGITS), x.abs());
        text.extend(std::iter::repeat_n('0', places.saturating_sub(Self::MOST_DIGITS)));
        text
    }

    fn parse(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        // With room for what is put around the digits.
        let mut digits = String::with_capacity(32) + whole + fraction;
        let Some(zeros) = digits.bytes().position(|digit| digit != b'0') else {
            return Self { digits, exponent: 0 };
        };
        digits.drain(..zeros);
        let exponent: i32 = exponent.parse().expect("an exponent is an integer");
        Self { digits, exponent: exponent + whole.len() as i32 - 1 - zeros as i32 }
    }

    pub fn trimmed(mut self) -> Self {
        self.digits.truncate(self.digits.trim_end_matches('0').len().max(1));
        self
    }

    fn padded(mut self, count: usize) -> Self {
        self.digits.extend(std::iter::repeat_n('0', count.saturating_sub(self.digits.len())));
        self
    }

    /// How many digits follow the first.
    pub fn places(&self) -> usize {
        self.digits.len() - 1
    }

    /// There is only a point if digits follow it, or if it is `kept`.
    pub fn positional(self, kept: bool) -> String {
        let zeros = usize::try_from(-self.exponent).unwrap_or(0);
        let whole = usize::try_from(self.exponent).unwrap_or(0) + 1;
        let mut digits = self.padded(whole).digits;
        (0..zeros).for_each(|_| digits.insert(0, '0'));
        with_point(digits, whole, kept)
    }

    pub fn scientific(self, keeps_point: bool, exponent_digits: usize) -> String {
        let (mantissa, width) = (with_point(self.digits, 1, keeps_point), exponent_digits + 1);
        format!("{mantissa}e{:+0width$}", self.exponent)
    }
}

/// `x * 10**places` rounded half to even, if 128 bits can work that out exactly.
fn scaled(x: f64, places: usize) -> Option<u128> {
    let (fraction, exponent) = libm::frexp(x);
    let shift = u32::try_from(53 - exponent).ok().filter(|shift| (1..128).contains(shift))?;
    let scale = 10_u128.checked_pow(places.try_into().ok()?)?;
    let exact = u128::from(libm::scalbn(fraction, 53) as u64).checked_mul(scale)?;
    let (whole, rest) = (exact >> shift, exact & ((1 << shift) - 1));
    Some(whole + u128::from(rest + whole % 2 > 1 << (shift - 1)))
}

fn with_point(mut digits: String, whole: usize, kept: bool) -> String {
    if kept || whole < digits.len() {
        digits.insert(whole, '.');
    }
    digits
}

fn shortest_half(x: f64) -> Decimal {
    let place = |x: f64| libm::scalbn(1.0, libm::ilogb(x).max(-14) - 10);
    let nearest = |x: f64| (x / place(x)).round_ties_even() * place(x);
    // Above a power of two the gap is twice as wide, so the nearest digits may not be the ones.
    let mut candidates = (0..5).flat_map(|n| [x, x * (1.0 + 2.5e-4)].map(|x| format!("{x:.n$e}")));
    let found = candidates.find(|text| text.parse().is_ok_and(|read| nearest(read) == x));
    Decimal::parse(&found.expect("five digits identify a float16"))
}

pub(crate) fn is_negative(x: f64) -> bool {
    x.is_sign_negative() && !x.is_nan()
}

pub(crate) fn special_name(x: f64) -> Option<&'static str> {
    (!x.is_finite()).then(|| if x.is_nan() { "nan" } else { "inf" })
}

/// The size of `x` as `repr` writes it, except that a whole number has no ".0".
pub(crate) fn bare_size(x: f64, bytes: u8, keeps_point: bool) -> String {
    if let Some(name) = special_name(x) {
        return name.into();
    }
    let longest_positional = match bytes {
        2 => 1e3,
        4 => 1e6,
        _ => 1e16,
    };
    match x == 0.0 || (1e-4..longest_positional).contains(&x.abs()) {
        true => Decimal::shortest(x, bytes).positional(keeps_point),
        false => Decimal::shortest(x, bytes).scientific(keeps_point, 2),
    }
}

/// Makes a whole number read as a float.
pub(crate) fn with_fraction(mut size: String) -> String {
    if size.bytes().all(|byte| byte.is_ascii_digit()) {
        size.push('.');
    }
    if size.ends_with('.') {
        size.push('0');
    }
    size
}

/// `bytes` is the size of a part. Only one that stands alone has brackets.
pub(crate) fn complex(real: f64, imag: f64, bytes: u8, is_alone: bool) -> String {
    let part = |x: f64, plus: &str| {
        [if is_negative(x) { "-" } else { plus }, &bare_size(x, bytes, false)].concat()
    };
    match (real.to_bits(), is_alone) {
        (0, _) => part(imag, "") + "j",
        (_, true) => format!("({}{}j)", part(real, ""), part(imag, "+")),
        (_, false) => format!("{}{}j", part(real, ""), part(imag, "+")),
    }
}
