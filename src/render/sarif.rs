//! Findings as SARIF 2.1.0, for code scanning.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::lint::format_full_message;
use crate::lint::{Finding, rules};
use crate::manifests::SourceLocation;

const URI_ENCODE_SET: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Serialize)]
struct SarifLog<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [SarifRun<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifRun<'a> {
    tool: Value,
    column_kind: &'static str,
    /// Serialized even if empty, since GitHub rejects a run without `results`.
    #[serde(serialize_with = "serialize_results")]
    results: &'a [Finding],
}

pub fn build_log(findings: &[Finding]) -> impl Serialize {
    let rules = rules::ALL.iter().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": {"text": rule.name.replace('-', " ")},
            "fullDescription": {"text": rule.reason},
            "help": {"text": rule.fix},
            "defaultConfiguration": {"level": rule.severity.as_str()},
        })
    });
    let driver = json!({
        "name": env!("CARGO_PKG_NAME"),
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.collect::<Value>(),
    });
    SarifLog {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [SarifRun {
            tool: json!({"driver": driver}),
            column_kind: "unicodeCodePoints",
            results: findings,
        }],
    }
}

fn serialize_results<S: Serializer>(findings: &[Finding], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(findings.iter().map(|finding| {
        let location = match (&finding.location, &finding.id) {
            (Some(SourceLocation { file, text_location }), _) => json!({"physicalLocation": {
                "artifactLocation": {"uri": format_file_uri(file)},
                "region": {"startLine": text_location.line, "startColumn": text_location.column},
            }}),
            (None, id) => json!({
                "logicalLocations": id.iter()
                    .map(|id| json!({"fullyQualifiedName": format!("{}/{id}", id.namespace)}))
                    .collect::<Value>(),
            }),
        };
        // SARIF interprets unescaped square brackets as a link.
        let text = format_full_message(finding).replace('[', "\\[").replace(']', "\\]");
        json!({
            "ruleId": finding.rule.name,
            "level": finding.severity.as_str(),
            "message": {"text": text},
            "locations": [location],
        })
    }))
}

fn format_file_uri(file: &str) -> String {
    let path = utf8_percent_encode(&file.replace(std::path::MAIN_SEPARATOR, "/"), URI_ENCODE_SET).to_string();
    if Path::new(file).is_absolute() { format!("file:///{}", path.trim_start_matches('/')) } else { path }
}
