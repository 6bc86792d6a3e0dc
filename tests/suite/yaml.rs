//! Format-preserving YAML edits, compared byte for byte.

use kubectl_rightsize::yaml::{Edit, ParsedYaml, Segment, YamlValue};
use proptest::prelude::*;

/// Parses an edit of document 0: `a.0.b=text` sets a string, and `a.b` without a value removes the key.
fn parse_edit(expression: &str) -> (usize, Edit) {
    let (path, value) = expression
        .split_once('=')
        .map_or((expression, None), |(path, value)| (path, Some(YamlValue::from_string(value))));
    (
        0,
        Edit {
            path: path.split('.').map(|key| key.parse().map_or(key.into(), Segment::Index)).collect(),
            value,
        },
    )
}

#[track_caller]
fn assert_edit(before: &str, edits: &[&str], expected: &str) {
    for (bom, newline) in [("", "\n"), ("", "\r\n"), ("\u{feff}", "\r\n")] {
        let encode = |text: &str| format!("{bom}{}", text.replace('\n', newline));
        let edits: Vec<_> = edits.iter().map(|expression| parse_edit(expression)).collect();
        assert_eq!(ParsedYaml::parse(encode(before)).unwrap().apply_edits(&edits), Ok(encode(expected)));
    }
}

#[test]
fn edit_preserves_quotes_comment_tag_and_anchor() {
    assert_edit(
        "# é\na: 1m  # one\nb: '1m'\n\nc: \"1m\"\nd: &x !!str 1m\n",
        &["a=2m", "b=2m", "c=2m", "d=2m"],
        "# é\na: 2m  # one\nb: '2m'\n\nc: \"2m\"\nd: &x !!str 2m\n",
    );
    assert_edit("a: 1m\nb: {c: 1m, d: x}\n", &["a=2", "b.c=2m"], "a: \"2\"\nb: {c: 2m, d: x}\n");
}

#[test]
fn key_is_added_to_a_map_whose_first_key_has_a_tag_or_an_anchor() {
    for first_entry in ["!!merge <<: *x", "&key b: c", "&key !!str b: c"] {
        let before = format!("x: &x {{y: z}}\na:\n  {first_entry}\n  d:\n    e: f\n");
        assert_edit(&before, &["a.cpu=1m"], &format!("{before}  cpu: 1m\n"));
    }
}

#[test]
fn missing_keys_are_added_in_the_surrounding_style() {
    assert_edit(
        "a:\n    - n: 'x'  # last\n\n    # next\n    - n: z\n",
        &["a.0.r.q.cpu=1m"],
        "a:\n    - n: 'x'  # last\n      r:\n        q:\n          cpu: '1m'\n\n    # next\n    - n: z\n",
    );
    assert_edit(
        "a:\n    b: x\nc: d",
        &["a.r.cpu=1m", "e=f"],
        "a:\n    b: x\n    r:\n        cpu: 1m\nc: d\ne: f",
    );
    assert_edit("a: { b: x }\n", &["a.r.cpu=1m"], "a: { b: x, r: { cpu: 1m } }\n");
    assert_edit(
        "{\n\t\"a\": {},\n\t\"b\": 1\n}\n",
        &["a.cpu=1m", "c.d=e"],
        "{\n\t\"a\": {\n\t\t\"cpu\": \"1m\"\n\t},\n\t\"b\": 1,\n\t\"c\": {\n\t\t\"d\": \"e\"\n\t}\n}\n",
    );
    assert_edit("{\n  a: \"x\",\n}\n", &["r.cpu=1m"], "{\n  a: \"x\",\n  r: {\n    cpu: \"1m\",\n  },\n}\n");
    assert_edit("a:\n  - x\n", &["a.1.b=c", "d.0=e"], "a:\n  - x\n  - b: c\nd:\n  - e\n");
}

#[test]
fn empty_and_null_values_are_replaced() {
    for (empty_value, trailing_comment) in [
        (" {}", ""),
        (" {}  # none", "  # none"),
        (" null", ""),
        (" ~", ""),
        ("", ""),
        (" # none", " # none"),
        ("\n  {}", ""),
    ] {
        assert_edit(
            &format!("r:{empty_value}\n  # cpu: 1\nz: 1\n"),
            &["r.cpu=1m"],
            &format!("r:{trailing_comment}\n  cpu: 1m\n  # cpu: 1\nz: 1\n"),
        );
    }
    assert_edit("cpu:\nz: 1\n", &["cpu=1m"], "cpu: 1m\nz: 1\n");
    assert_edit("# nothing\n", &["r.cpu=1m"], "# nothing\nr:\n  cpu: 1m\n");
    assert_edit("{}\n", &["r.cpu=1m"], "r:\n  cpu: 1m\n");
}

#[test]
fn edit_preserves_block_scalar_values() {
    assert_edit("a:\n  s: |\n    x\n\nb: 1\n", &["a.r=1m"], "a:\n  s: |\n    x\n  r: 1m\n\nb: 1\n");
    assert_edit("a:\n  s: |+\n    x\n\nb: 1\n", &["a.r=1m"], "a:\n  s: |+\n    x\n\n  r: 1m\nb: 1\n");
    assert_edit("a:\n  s: |\n    x", &["a.r=1m"], "a:\n  r: 1m\n  s: |\n    x");
    assert_edit(
        "p: |-\n  a: 1m\n\n  b: 2\nz: 1\n",
        &["p=a: 2m\n\nb: 2\nc: 3"],
        "p: |-\n  a: 2m\n\n  b: 2\n  c: 3\nz: 1\n",
    );
}

#[test]
fn key_is_removed_with_its_line_or_comma() {
    assert_edit("l:\n  cpu: 1 # why\n  # memory\n  m: 2\n", &["l.cpu"], "l:\n  # memory\n  m: 2\n");
    assert_edit("l: {cpu: 1, m: 2}\nk: {m: 2, cpu: 1}\n", &["l.cpu", "k.cpu"], "l: {m: 2}\nk: {m: 2}\n");
    assert_edit("l:\n  cpu: 1\nz: 1\n", &["l.cpu"], "l: {}\nz: 1\n");
}

#[test]
fn edit_of_an_anchored_value_affects_only_the_edited_paths() {
    let shared = "a: &r\n  cpu: 1m\n  m: 1Mi\nb: *r\nc:\n  <<: *r\n";
    assert_edit(shared, &["a.cpu=2m", "b.cpu=2m", "c.cpu=2m"], &shared.replace("1m", "2m"));
    assert_edit(shared, &["b.cpu=2m"], "a: &r\n  cpu: 1m\n  m: 1Mi\nb:\n  cpu: 2m\n  m: 1Mi\nc:\n  <<: *r\n");
    assert_edit(shared, &["c.cpu=2m"], &format!("{shared}  cpu: 2m\n"));
    assert_edit(
        shared,
        &["a.cpu=2m"],
        "a: &r\n  cpu: 2m\n  m: 1Mi\nb:\n  cpu: 1m\n  m: 1Mi\nc:\n  <<: *r\n  cpu: 1m\n",
    );
    assert_edit(
        shared,
        &["a.x=z", "b.x=z"],
        "a: &r\n  cpu: 1m\n  m: 1Mi\n  x: z\nb: *r\nc:\n  cpu: 1m\n  m: 1Mi\n",
    );
    assert_edit("a: &m 1Mi\nb: *m\n", &["a=2Mi"], "a: &m 2Mi\nb: 1Mi\n");
}

#[test]
fn edit_that_replaces_a_scalar_with_a_mapping_is_rejected() {
    let error = ParsedYaml::parse("a: 1\nr: small\n".to_owned())
        .unwrap()
        .apply_edits(&[parse_edit("r.cpu=1m")])
        .unwrap_err();
    assert_eq!(error.line, 2);
}

#[test]
fn invalid_yaml_is_rejected_with_its_line_number() {
    let alias_bomb: String =
        (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1)).collect();
    for (text, expected_line, expected_cause) in [
        ("a: 1\nb: [\nc: d: e\n".to_owned(), 3, "not valid"),
        ("a: 1\nb: 2\na: 3\n".to_owned(), 3, "duplicated"),
        ("a: 1\nb: {{ .Values.b }}\n".to_owned(), 2, "template"),
        ("a: 1\n{{- if .Values.b }}\nb: 2\n{{- end }}\n".to_owned(), 2, "template"),
        ("a: &a [*a]\n".to_owned(), 1, "alias"),
        (format!("a0: &a0 x\n{alias_bomb}"), 12, "aliases"),
        (format!("a: {}{}", "[".repeat(200), "]".repeat(200)), 1, "deeper"),
    ] {
        let error = ParsedYaml::parse(text).err().unwrap();
        assert!(error.line == expected_line && error.cause.contains(expected_cause), "{error:?}");
    }
}

/// The formatting parameters of a generated YAML list of containers.
#[derive(Clone, Debug)]
struct DocumentStyle {
    indent: usize,
    dash_indent: usize,
    quote: &'static str,
    has_comments: bool,
    uses_crlf: bool,
    has_trailing_newline: bool,
    /// For each container: the indices of its `resources` variant and of the trailing field variant.
    containers: Vec<(usize, usize)>,
}

fn render_document(style: &DocumentStyle) -> String {
    let DocumentStyle { quote, .. } = style;
    let (indent, dash_indent) = (" ".repeat(style.indent), " ".repeat(style.dash_indent));
    let comment = if style.has_comments { "  # 한글 🙂 - note" } else { "" };
    let mut text = format!(
        "shared: &shared{comment}\n{indent}requests: &requests\n\
         {indent}{indent}cpu: &cpu {quote}5m{quote}\ncontainers:\n"
    );
    for (index, (resources, trailing_field)) in style.containers.iter().enumerate() {
        let resources = [
            String::new(),
            format!("resources:{comment}\n"),
            format!("resources: {{}}{comment}\n"),
            format!("resources: *shared{comment}\n"),
            format!("resources:\n{indent}<<: *shared\n"),
            format!("resources: {{requests: {{cpu: {quote}1m{quote}, memory: 1Mi}}, limits: *requests}}\n"),
            format!("resources: {{\n{indent}limits: {{ cpu: 1 }},\n}}\n"),
            format!(
                "resources:\n{indent}limits:\n{indent}{indent}cpu: *cpu{comment}\n\n\
                {indent}requests:\n{indent}{indent}memory: {quote}1Mi{quote}\n"
            ),
        ][*resources]
            .clone();
        let trailing_field = [
            "",
            "args:\n- a\n",
            "script: |\n  a\n\n  b\n",
            "text: >-\n  a\n  b\n\n",
            "long: a\n  b\n",
            "empty:\n",
        ][*trailing_field];
        text += &format!("{dash_indent}- name: {quote}c{index}{quote}{comment}\n");
        text.extend(
            format!("{resources}{trailing_field}").lines().map(|line| {
                if line.is_empty() { "\n".to_owned() } else { format!("{dash_indent}  {line}\n") }
            }),
        );
        text += if style.has_comments { "# between\n" } else { "" };
    }
    let text = if style.has_trailing_newline { &text } else { text.trim_end() };
    text.replace('\n', if style.uses_crlf { "\r\n" } else { "\n" })
}

prop_compose! {
    fn generate_style()(
        indent in 1_usize..5, dash_indent in 0_usize..5,
        quote in prop::sample::select(vec!["", "'", "\""]),
        has_comments: bool, uses_crlf: bool, has_trailing_newline: bool,
        containers in prop::collection::vec((0_usize..8, 0_usize..6), 1..4),
    ) -> DocumentStyle {
        DocumentStyle { indent, dash_indent, quote, has_comments, uses_crlf, has_trailing_newline, containers }
    }
}

proptest! {
    #![proptest_config(crate::create_seeded_config(1500))]

    #[test]
    fn edit_changes_only_the_target_values(
        style in generate_style(),
        edit_targets in prop::collection::vec((0_usize..4, 0_usize..4), 1..6),
    ) {
        let before = render_document(&style);
        let yaml = ParsedYaml::parse(before.clone()).unwrap();
        let edits: Vec<_> = edit_targets
            .iter()
            .map(|(container, field)| {
                let parent_path = if *container < style.containers.len() {
                    format!("containers.{container}.resources")
                } else {
                    "shared".to_owned()
                };
                parse_edit(&format!(
                    "{parent_path}.{}",
                    ["requests.cpu=77m", "requests.memory=77Mi", "limits.cpu=7", "limits.memory=7Gi"][*field]
                ))
            })
            .collect();
        let after = yaml.apply_edits(&edits);
        prop_assert!(after.is_ok(), "{after:?} for\n{before}");
        let after = after.unwrap();

        let mut expected = yaml.documents[0].clone();
        edits.iter().for_each(|(_, edit)| expected.apply_edit(edit));
        let reparsed = ParsedYaml::parse(after.clone()).unwrap();
        prop_assert_eq!(&reparsed.documents[0], &expected);
        prop_assert_eq!(reparsed.apply_edits(&edits).unwrap(), after.clone());
        prop_assert_eq!(after.matches('#').count(), before.matches('#').count());
        prop_assert_eq!(
            after.matches("\r\n").count(),
            if style.uses_crlf { after.matches('\n').count() } else { 0 }
        );
        let mut lines = after.lines();
        for line in before.lines().filter(|line| {
            !["cpu", "resources", "memory", "limits", "<<"].iter().any(|word| line.contains(word))
        }) {
            prop_assert!(lines.any(|output_line| output_line == line), "{line:?} is missing from\n{after}");
        }
    }
}
