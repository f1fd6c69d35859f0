//! Format specs: the mini-language of `format`, and the flags of `%`.

use super::numbers::{Decimal, bare_size, is_negative, special_name, with_fraction};
use super::unicode::decimal_value;
use super::{Sink, Text};

/// The greatest width or precision.
const WIDEST: usize = 1 << 26;

type Outcome = Result<(), String>;

#[derive(Clone, Copy, Default)]
pub(crate) struct Spec {
    fill: Option<u32>,
    align: Option<char>,
    sign: Option<char>,
    drops_minus_zero: bool,
    alternate: bool,
    pads_with_zeros: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    kind: Option<char>,
    is_percent: bool,
}

struct Reader<'a> {
    text: Text<'a>,
    at: usize,
}

impl Reader<'_> {
    fn peek(&self, ahead: usize) -> Option<u32> {
        (self.at + ahead < self.text.len()).then(|| self.text.at(self.at + ahead))
    }

    fn one_of(&mut self, choices: &str) -> Option<char> {
        let next = self.peek(0)?;
        choices.chars().find(|&c| u32::from(c) == next).inspect(|_| self.at += 1)
    }

    fn number(&mut self) -> Result<Option<usize>, String> {
        let mut number = None;
        while let Some(digit) = self.peek(0).and_then(decimal_value) {
            let value = 10 * number.unwrap_or(0) + digit as usize;
            if value > WIDEST {
                return Err(format!("a width or a precision may be at most {WIDEST}"));
            }
            (number, self.at) = (Some(value), self.at + 1);
        }
        Ok(number)
    }
}

impl Spec {
    /// If `is_percent`, `text` is what follows a `%`, with numbers in the place of any `*`.
    pub fn parse(text: Text<'_>, is_percent: bool) -> Result<Self, String> {
        let (mut spec, mut reader) = (Self::default(), Reader { text, at: 0 });
        match is_percent {
            true => spec.read_percent(&mut reader)?,
            false => spec.read_format(&mut reader)?,
        }
        spec.kind = reader.peek(0).map(|code| char::from_u32(code).unwrap_or('?'));
        match (reader.peek(1), spec.grouping, spec.kind) {
            (Some(_), ..) => Err(format!("Invalid format specifier '{}'", text.to_string_lossy())),
            (_, Some('_'), Some('b' | 'o' | 'x' | 'X')) => Ok(spec),
            (_, Some(grouping), Some(kind)) if !"deEfFgG%".contains(kind) => {
                Err(format!("Cannot specify '{grouping}' with '{kind}'."))
            }
            _ => Ok(spec),
        }
    }

    fn read_format(&mut self, reader: &mut Reader<'_>) -> Outcome {
        if reader.peek(1).and_then(char::from_u32).is_some_and(|c| "<>=^".contains(c)) {
            (self.fill, reader.at) = (reader.peek(0), 1);
        }
        self.align = reader.one_of("<>=^");
        self.sign = reader.one_of("+- ");
        self.drops_minus_zero = reader.one_of("z").is_some();
        self.alternate = reader.one_of("#").is_some();
        self.pads_with_zeros = self.fill.is_none() && reader.one_of("0").is_some();
        self.width = reader.number()?.unwrap_or(0);
        self.grouping = reader.one_of(",_");
        if reader.one_of(".").is_some() {
            self.precision = Some(reader.number()?.ok_or("Format specifier missing precision")?);
        }
        Ok(())
    }

    fn read_percent(&mut self, reader: &mut Reader<'_>) -> Outcome {
        self.is_percent = true;
        while let Some(flag) = reader.one_of("-+ #0") {
            match flag {
                '-' => self.align = Some('<'),
                '#' => self.alternate = true,
                '0' => self.pads_with_zeros = true,
                _ => self.sign = self.sign.max(Some(flag)),
            }
        }
        self.pads_with_zeros &= self.align.is_none();
        self.width = reader.number()?.unwrap_or(0);
        if reader.one_of(".").is_some() {
            let is_negative = reader.one_of("-").is_some();
            self.precision = Some(reader.number()?.filter(|_| !is_negative).unwrap_or(0));
        }
        Ok(())
    }

    pub fn write_text(mut self, out: &mut Sink<'_>, text: Text<'_>) -> Outcome {
        if self.is_percent {
            (self.align, self.pads_with_zeros) = (self.align.or(Some('>')), false);
            self.precision = self.precision.filter(|_| self.kind != Some('c'));
        } else if self.kind.is_some_and(|kind| kind != 's') {
            return Err(self.unknown("str"));
        } else if let Some(refused) = [
            (self.sign.is_some(), "Sign"),
            (self.drops_minus_zero, "Negative zero coercion (z)"),
            (self.alternate, "Alternate form (#)"),
            (self.align == Some('='), "'=' alignment"),
            (self.grouping.is_some(), "Grouping"),
        ]
        .iter()
        .find(|(is_given, _)| *is_given)
        {
            return Err(format!("{} not allowed in string format specifier", refused.1));
        }
        let text = text.slice(0..text.len().min(self.precision.unwrap_or(usize::MAX)));
        self.pad(out, '<', text.len(), |out| out.push_text(text));
        Ok(())
    }

    pub fn write_integer(self, out: &mut Sink<'_>, value: i128) -> Outcome {
        let size = value.unsigned_abs();
        let (prefix, digits, group) = match self.kind {
            Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%') => {
                return self.write_float(out, value as f64);
            }
            _ if self.drops_minus_zero || (self.precision.is_some() && !self.is_percent) => {
                return Err("Precision and `z` not allowed in integer format specifier".into());
            }
            Some('c') if self.sign.is_some() || self.alternate => {
                return Err("Sign and `#` not allowed with integer format specifier 'c'".into());
            }
            Some('c') => {
                let code = u32::try_from(value).ok().filter(|&code| code < 0x11_0000);
                let code = code.ok_or("%c arg not in range(0x110000)")?;
                self.pad(out, '>', 1, |out| out.push(code));
                return Ok(());
            }
            None | Some('d' | 'n') => ("", size.to_string(), 3),
            Some('b') => ("0b", format!("{size:b}"), 4),
            Some('o') => ("0o", format!("{size:o}"), 4),
            Some('x') => ("0x", format!("{size:x}"), 4),
            Some('X') => ("0X", format!("{size:X}"), 4),
            _ => return Err(self.unknown("int")),
        };
        let lead = [self.sign_of(value < 0), if self.alternate { prefix } else { "" }].concat();
        let digits = with_zeros(digits, self.precision.unwrap_or(0));
        self.write_number(out, &lead, &digits, "", group);
        Ok(())
    }

    pub fn write_float(self, out: &mut Sink<'_>, x: f64) -> Outcome {
        let size = self.float_size(x, true).ok_or_else(|| self.unknown("float"))?;
        let (digits, rest) = split_digits(&size);
        self.write_number(out, self.float_sign(x, &size), digits, rest, 3);
        Ok(())
    }

    pub fn write_complex(self, out: &mut Sink<'_>, real: f64, imag: f64) -> Outcome {
        if self.pads_with_zeros || self.fill == Some('0'.into()) || self.align == Some('=') {
            return Err("Zero padding and '=' are not allowed in complex format specifier".into());
        }
        let part = |x: f64, sign: Option<char>| {
            let size = self.float_size(x, false).filter(|_| self.kind != Some('%'));
            let size = size.ok_or_else(|| self.unknown("complex"))?;
            let ((digits, rest), sign) =
                (split_digits(&size), Self { sign, ..self }.float_sign(x, &size));
            Ok::<_, String>([sign, &self.grouped(digits, 3, 0), rest].concat())
        };
        let text = match (self.kind, real.to_bits()) {
            (None, 0) => part(imag, self.sign)? + "j",
            (None, _) => format!("({}{}j)", part(real, self.sign)?, part(imag, Some('+'))?),
            _ => format!("{}{}j", part(real, self.sign)?, part(imag, Some('+'))?),
        };
        self.pad(out, '>', text.len(), |out| out.push_str(&text));
        Ok(())
    }

    /// `None` if floats have no such kind. With no kind, one that `is_alone` never reads as an int.
    fn float_size(self, x: f64, is_alone: bool) -> Option<String> {
        let kind = self.kind.map(|kind| kind.to_ascii_lowercase());
        self.kind.is_none_or(|kind| "eEfFgGn%".contains(kind)).then_some(())?;
        let x = if kind == Some('%') { x * 100.0 } else { x };
        let (places, is_plain) = (self.precision.unwrap_or(6), kind.is_none() && is_alone);
        let mut size = match kind {
            _ if let Some(name) = special_name(x) => name.into(),
            Some('e') => Decimal::rounded(x, places).scientific(self.alternate, 2),
            Some('f' | '%') if self.alternate && places == 0 => Decimal::fixed(x, 0) + ".",
            Some('f' | '%') => Decimal::fixed(x, places),
            None if self.precision.is_none() => bare_size(x, 8, self.alternate),
            _ => {
                let decimal = Decimal::rounded(x, places.max(1) - 1);
                let longest = places.max(1) as i32 - i32::from(is_plain);
                let decimal = if self.alternate { decimal } else { decimal.trimmed() };
                match (-4..longest).contains(&decimal.exponent) {
                    true => decimal.positional(self.alternate),
                    false => decimal.scientific(self.alternate, 2),
                }
            }
        };
        if kind != self.kind {
            size.make_ascii_uppercase();
        }
        size.extend(kind.filter(|&kind| kind == '%'));
        Some(if is_plain { with_fraction(size) } else { size })
    }

    fn float_sign(self, x: f64, size: &str) -> &'static str {
        let is_zero = || size.bytes().all(|byte| b"0.eE+%".contains(&byte));
        self.sign_of(is_negative(x) && !(self.drops_minus_zero && is_zero()))
    }

    fn sign_of(self, is_negative: bool) -> &'static str {
        match self.sign {
            _ if is_negative => "-",
            Some('+') => "+",
            Some(' ') => " ",
            _ => "",
        }
    }

    fn write_number(self, out: &mut Sink<'_>, lead: &str, digits: &str, rest: &str, group: usize) {
        let is_inner = self.align.map_or(self.pads_with_zeros, |align| align == '=');
        let takes_zeros = is_inner && self.fill() == u32::from('0') && !digits.is_empty();
        let least = self.width.saturating_sub(lead.len() + rest.len());
        let digits = self.grouped(digits, group, if takes_zeros { least } else { 0 });
        let (before, after) = if is_inner { (lead, "") } else { ("", lead) };
        out.push_latin1(before.as_bytes());
        self.pad(out, '>', lead.len() + digits.len() + rest.len(), |out| {
            [after, &digits, rest].iter().for_each(|part| out.push_latin1(part.as_bytes()));
        });
    }

    /// The digits with their separators, and with zeros before them up to `least` characters.
    fn grouped<'a>(self, digits: &'a str, group: usize, least: usize) -> std::borrow::Cow<'a, str> {
        let Some(separator) = self.grouping else { return digits.into() };
        let digits = with_zeros(digits.into(), least - least.saturating_sub(1) / (group + 1));
        let mut text = String::new();
        for (place, digit) in digits.char_indices() {
            text.extend(
                (place > 0 && (digits.len() - place).is_multiple_of(group)).then_some(separator),
            );
            text.push(digit);
        }
        text.into()
    }

    fn pad(self, out: &mut Sink<'_>, align: char, len: usize, write: impl FnOnce(&mut Sink<'_>)) {
        let room = self.width.saturating_sub(len);
        let before = match self.align.unwrap_or(align) {
            '<' => 0,
            '^' => room / 2,
            _ => room,
        };
        out.repeat(self.fill(), before);
        write(out);
        out.repeat(self.fill(), room - before);
    }

    fn fill(self) -> u32 {
        self.fill.unwrap_or(if self.pads_with_zeros { '0' } else { ' ' }.into())
    }

    fn unknown(self, class: &str) -> String {
        format!("Unknown format code '{}' for object of type '{class}'", self.kind.unwrap_or('?'))
    }
}

fn with_zeros(digits: String, least: usize) -> String {
    if digits.len() < least { "0".repeat(least - digits.len()) + &digits } else { digits }
}

fn split_digits(size: &str) -> (&str, &str) {
    size.split_at(size.bytes().take_while(u8::is_ascii_digit).count())
}
