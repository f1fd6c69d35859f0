use expect_test::expect;

use super::*;

fn source(text: &str) -> Arc<Source> {
    Source::new("kernel.py", text, 10)
}

fn text(function: &Function, span: Span) -> &str {
    &function.source.text[span.start as usize..span.end as usize]
}

#[test]
fn spans_point_into_indented_text() {
    for indent in ["", "    ", "\t"] {
        let lines = ["@njit", "def \u{fb01}t(x):", "  return x + 1"];
        let function = parse_function(source(&lines.map(|l| format!("{indent}{l}\n")).concat()));
        let function = function.unwrap();
        assert_eq!(function.name, "fit");
        assert_eq!(text(&function, function.span), "def \u{fb01}t");
        assert_eq!(text(&function, function.body[0].span), "return x + 1");
    }
}

#[test]
fn a_lambda_may_span_lines() {
    let function = parse_function(source("lambda x:\n  x + y # why")).unwrap();
    assert_eq!(text(&function, function.body[0].span), "x + y");
}

#[test]
fn scopes_follow_python() {
    let function = parse_function(source(
        "def f(a, *b):
    global g
    nonlocal n
    g = n = c = [(w := i) for i in i0 if i < j for j in i]
    for d, *e in (k for k in k):
        import os.path
    def inner(p=q):
        yield p + a + r
",
    ));
    let scope = &function.unwrap().scope;
    expect![[r#"Scope { locals: ["a", "b", "c", "w", "d", "e", "os", "inner"], free: ["n", "i0", "k", "r", "q"], globals: ["g"], nonlocals: ["n"], is_generator: false }"#]]
        .assert_eq(&format!("{scope:?}"));
}

#[test]
fn long_chains_parse() {
    let sum = format!("x = {}1", "a[i, j] * 2 + ".repeat(400));
    let branches = format!("if a:\n  f(1)\n{}", "elif a == 1:\n  f(2)\n".repeat(400));
    let statements = "if a:\n  f(1)\nelif b:\n  x = (1, -2)\n".repeat(5000);
    let table = format!("x = ({})", "-1, ".repeat(10_000));
    for text in [sum, branches, statements, table] {
        let indented = text.replace('\n', "\n ");
        parse_function(source(&format!("def f():\n {indented}"))).unwrap();
    }
}

#[test]
fn deep_nesting_is_refused() {
    for count in [600, 3900, 100_000] {
        let times = |text: &str| text.repeat(count);
        for text in [
            format!("{}1", times("1+")),
            format!("{}1", times("-")),
            format!("{}1{} = x", times("["), times("]")),
            format!("f{}", times("(1, 2)")),
            format!("{}1", times("lambda a, b: ")),
            format!("f'{{{}1}}'", times("-")),
            format!("if a: pass\n{}", times("elif a:\n  pass\n")),
        ] {
            let error = parse_module(source(&text)).unwrap_err();
            assert!(error.message.contains("levels deep"), "{error}");
            assert!(error.to_string().len() < 1000, "{error}");
        }
    }
}

#[test]
fn errors_show_the_line_of_the_file() {
    let error = parse_function(source("  def f():\n    f(1,\n      2) = 3\n")).unwrap_err();
    expect![[r#"
        cannot assign to this expression
          --> kernel.py:11:5
           |
        11 |     f(1,
           |     ^^^^
           |
           = help: assign to a name"#]]
    .assert_eq(&error.help("assign to a name").to_string());
}

#[test]
fn diagnostics_fit_twelve_lines() {
    let source = source(&"x = 1\n".repeat(100));
    let error = (0..20).fold(Diagnostic::new("a\nb").help("this"), |error, k| {
        let span = Span { start: 24 * k, end: 24 * k + 50 };
        error.label(Location { source: source.clone(), span }, "here").note("a\nnote")
    });
    let text = error.to_string();
    assert!(text.lines().count() <= 12 && text.ends_with("help: this"), "{text}");
}
