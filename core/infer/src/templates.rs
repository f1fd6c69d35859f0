//! The templates of `str.format` and of `%`, parsed at compile time into constants for the library.
//!
//! A template becomes a tuple of pieces. Each is a string, or a field: the argument's number or
//! name, the attributes and items to take of it, a conversion, and the pieces of its spec.

use keelback_types::{Static, Type};

/// A `ValueError`'s message.
type Parsed<T> = Result<T, String>;

/// The pieces, and how many arguments they take in turn.
pub(crate) fn parse(template: &str, is_percent: bool) -> Parsed<Type> {
    let mut parser = Parser { taken: 0, is_numbered: false };
    let pieces = if is_percent { parser.percent(template)? } else { parser.braces(template, 0)? };
    Ok(Type::tuple([pieces, Static::Int(parser.taken).into()]))
}

struct Parser {
    taken: i128,
    /// Whether a field has given its argument's number.
    is_numbered: bool,
}

#[derive(Default)]
struct Pieces(Vec<Type>);

impl Parser {
    fn braces(&mut self, mut rest: &str, depth: usize) -> Parsed<Type> {
        let mut pieces = Pieces::default();
        while let Some(at) = rest.find(['{', '}']) {
            pieces.text(&rest[..at]);
            let (brace, after) = rest[at..].split_at(1);
            rest = match after.strip_prefix(brace) {
                Some(after) => {
                    pieces.text(brace);
                    after
                }
                None if brace == "}" || after.is_empty() => {
                    return Err(format!("Single '{brace}' encountered in format string"));
                }
                None if depth > 1 => return Err("Max string recursion exceeded".into()),
                None => {
                    let end =
                        closing(after, '{', '}').ok_or("expected '}' before end of string")?;
                    pieces.0.push(self.field(&after[..end], depth)?);
                    &after[end + 1..]
                }
            };
        }
        Ok(pieces.finish(rest))
    }

    fn field(&mut self, field: &str, depth: usize) -> Parsed<Type> {
        let (name, mut rest) = until(field, &['.', '[', '!', ':']);
        let argument = if name.is_empty() { self.next_argument() } else { key(name) };
        self.is_numbered |= !name.is_empty() && argument.as_number().is_some();
        if self.is_numbered && self.taken > 0 {
            return Err(
                "cannot mix automatic field numbering and manual field specification".into()
            );
        }
        let mut path = Vec::new();
        while let Some(after) = rest.strip_prefix(['.', '[']) {
            let (is_attribute, name) = (rest.starts_with('.'), until(after, &['.', '[', '!', ':']));
            let step;
            (step, rest) = match is_attribute {
                true => name,
                false => after.split_once(']').ok_or("Missing ']' in format string")?,
            };
            if step.is_empty() {
                return Err("Empty attribute in format string".into());
            }
            let step = if is_attribute { text(step) } else { key(step) };
            path.push(Type::tuple([Static::Bool(is_attribute).into(), step]));
        }
        let (conversion, spec) = rest.split_once(':').unwrap_or((rest, ""));
        if !["", "!s", "!r", "!a"].contains(&conversion) {
            return Err(format!("Unknown conversion specifier {conversion}"));
        }
        let conversion = text(conversion.trim_start_matches('!'));
        Ok(Type::tuple([argument, Type::tuple(path), conversion, self.braces(spec, depth + 1)?]))
    }

    /// The conversion is the letter that ends a field, and the spec is what comes before it.
    fn percent(&mut self, mut rest: &str) -> Parsed<Type> {
        let mut pieces = Pieces::default();
        while let Some((before, mut field)) = rest.split_once('%') {
            pieces.text(before);
            if let Some(after) = field.strip_prefix('%') {
                pieces.text("%");
                rest = after;
                continue;
            }
            let mut name = None;
            if let Some(inside) = field.strip_prefix('(') {
                let end = closing(inside, '(', ')').ok_or("incomplete format key")?;
                (name, field) = (Some(text(&inside[..end])), &inside[end + 1..]);
            }
            let mut spec = Pieces::default();
            let (flags, after) = leading(field, "-+ #0");
            spec.text(flags);
            field = self.count(after, &mut spec);
            if let Some(after) = field.strip_prefix('.') {
                spec.text(".");
                field = self.count(after, &mut spec);
            }
            let mut letters = field.strip_prefix(['h', 'l', 'L']).unwrap_or(field).chars();
            let conversion = match letters.next().ok_or("incomplete format")? {
                'i' | 'u' => 'd',
                known if "abcdeEfFgGorsxX".contains(known) => known,
                other => return Err(format!("unsupported format character '{other}'")),
            };
            let (argument, conversion) =
                (name.unwrap_or_else(|| self.next_argument()), text(&conversion.to_string()));
            pieces.0.push(Type::tuple([argument, Type::tuple([]), conversion, spec.finish("")]));
            rest = letters.as_str();
        }
        Ok(pieces.finish(rest))
    }

    /// Moves a width or a precision to `spec`, and gives what follows it.
    fn count<'a>(&mut self, field: &'a str, spec: &mut Pieces) -> &'a str {
        if let Some(after) = field.strip_prefix('*') {
            let nothing = || Type::tuple([]);
            spec.0.push(Type::tuple([self.next_argument(), nothing(), text("*"), nothing()]));
            return after;
        }
        let (digits, after) = leading(field, "0123456789");
        spec.text(digits);
        after
    }

    fn next_argument(&mut self) -> Type {
        self.taken += 1;
        Static::Int(self.taken - 1).into()
    }
}

impl Pieces {
    fn text(&mut self, piece: &str) {
        self.0.extend((!piece.is_empty()).then(|| text(piece)));
    }

    fn finish(mut self, last: &str) -> Type {
        self.text(last);
        Type::tuple(self.0)
    }
}

fn text(text: &str) -> Type {
    Static::Str(text.into()).into()
}

/// A number if it is all digits.
fn key(name: &str) -> Type {
    let number = name.parse().ok().filter(|_| name.bytes().all(|byte| byte.is_ascii_digit()));
    number.map_or_else(|| text(name), |number| Static::Int(number).into())
}

fn until<'a>(text: &'a str, ends: &[char]) -> (&'a str, &'a str) {
    text.split_at(text.find(ends).unwrap_or(text.len()))
}

fn leading<'a>(text: &'a str, among: &str) -> (&'a str, &'a str) {
    text.split_at(text.find(|c| !among.contains(c)).unwrap_or(text.len()))
}

/// Where the bracket that was opened just before `text` is closed.
fn closing(text: &str, open: char, close: char) -> Option<usize> {
    let mut depth = 1;
    text.find(|c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    })
}
