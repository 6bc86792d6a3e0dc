//! The HTML report, in headless Chromium.

mod driver;

use kubectl_rightsize::sources::snapshot::{demo, file};
use serde_json::json;

use crate::command::Shell;
use driver::Browser;

const ROW_NAMES_SCRIPT: &str =
    "return [...document.querySelectorAll('#body .name')].map(cell => cell.textContent)";
const ENTER_KEY: &str = "\u{e007}";

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn html_report_sorts_filters_groups_and_opens_charts() {
    let shell = Shell::new();
    shell.write_file("report.html", shell.run_cli("recommend --demo -o html").expect_success());
    let page = Browser::open(&shell.resolve_path("report.html"));
    let row_count = page.execute_script(ROW_NAMES_SCRIPT).as_array().unwrap().len();
    assert_eq!(
        json!(row_count),
        shell.run_cli("recommend --demo -o json").parse_json()["totals"]["containers"]
    );

    page.click_element("//thead//button[.='Workload']");
    let mut names: Vec<String> = serde_json::from_value(page.execute_script(ROW_NAMES_SCRIPT)).unwrap();
    assert!(names.is_sorted());
    page.send_keys("//thead//button[.='Workload']", ENTER_KEY);
    names.reverse();
    assert_eq!(page.execute_script(ROW_NAMES_SCRIPT), json!(names));

    page.click_element("//option[@value='namespace']");
    names.dedup_by(|a, b| a.split('/').next() == b.split('/').next());
    assert_eq!(page.execute_script("return document.querySelectorAll('tr.group').length"), names.len());

    page.send_keys("//input", "oom-killed");
    assert_eq!(page.execute_script(ROW_NAMES_SCRIPT), json!(["shop/checkout"]));
    page.send_keys("//tbody//button", ENTER_KEY);
    assert_eq!(
        page.execute_script(
            "return [...document.querySelectorAll('.usage')].map(path => path.getBBox().height > 20)"
        ),
        json!([true, true])
    );
    assert!(
        page.execute_script("return document.querySelector('pre').textContent")
            .as_str()
            .unwrap()
            .ends_with("limits:\n    memory: \"784Mi\"\n")
    );
    page.click_element("//option[.='ok']");
    assert_eq!(page.execute_script(ROW_NAMES_SCRIPT), json!([]));
    page.assert_no_console_output_or_extra_requests();
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn html_report_escapes_markup_in_names_and_labels() {
    let markup = "</script><img src=x onerror=console.error(1)><!--<script>";
    let (shell, mut snapshot) = (Shell::new(), demo::build_snapshot());
    snapshot.workloads.truncate(1);
    let workload = &mut snapshot.workloads[0].workload;
    workload.id.name = markup.to_owned();
    workload.labels.insert("team".to_owned(), format!("team {markup}"));
    file::write_snapshot(snapshot, &shell.resolve_path("odd")).unwrap();
    shell.write_file(
        "report.html",
        shell.run_cli("recommend --from odd -o html --group-by label:team").expect_success(),
    );

    let page = Browser::open(&shell.resolve_path("report.html"));
    page.click_element("//tbody//button");
    let text = page.execute_script("return document.body.innerText");
    assert!(
        [format!("/{markup}"), format!("team {markup}")]
            .iter()
            .all(|expected| text.as_str().unwrap().contains(expected)),
        "{text}"
    );
    assert_eq!(page.execute_script("return document.images.length"), 0);
    page.assert_no_console_output_or_extra_requests();
}
