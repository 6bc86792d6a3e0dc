//! A minimal WebDriver client for chromedriver.

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use reqwest::Method;
use serde_json::{Value, json};

use crate::servers::stack::STACK;

/// A headless Chromium session. Dropping it ends the session and the chromedriver process.
pub struct Browser {
    driver_process: Child,
    /// Kept open because chromedriver continues to write to its stdout.
    _driver_stdout: Lines<BufReader<ChildStdout>>,
    session_url: String,
}

impl Browser {
    pub fn open(page: &Path) -> Self {
        let mut driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
        let mut stdout_lines = BufReader::new(driver.stdout.take().unwrap()).lines();
        let port = stdout_lines
            .find_map(|line| Some(line.ok()?.split_once("successfully on port ")?.1.replace('.', "")))
            .unwrap();
        let mut browser = Self {
            driver_process: driver,
            _driver_stdout: stdout_lines,
            session_url: format!("http://127.0.0.1:{port}/session"),
        };
        let options = json!({
            "goog:chromeOptions": {
                "args": ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,900"],
            },
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
        });
        let new_session = browser.post_command("", json!({"capabilities": {"alwaysMatch": options}}));
        browser.session_url += &format!("/{}", new_session["sessionId"].as_str().unwrap());
        // Drains the performance log, so that the initial tab's request is not counted.
        browser.post_command("/url", json!({"url": "about:blank"}));
        browser.post_command("/se/log", json!({"type": "performance"}));
        browser.load_page(page);
        browser
    }

    pub fn load_page(&self, page: &Path) {
        self.post_command("/url", json!({"url": format!("file://{}", page.display())}));
    }

    #[track_caller]
    fn post_command(&self, path: &str, body: Value) -> Value {
        let (status, response) = STACK
            .send_request(
                Method::POST,
                &format!("{}{path}", self.session_url),
                "application/json",
                body.to_string().into(),
            )
            .unwrap();
        let response: Value = serde_json::from_slice(&response).unwrap();
        assert_eq!(status, 200, "{path}: {}", response["value"]["message"]);
        response["value"].clone()
    }

    #[track_caller]
    fn find_element(&self, xpath: &str) -> String {
        let element_reference = self.post_command("/element", json!({"using": "xpath", "value": xpath}));
        format!(
            "/element/{}",
            element_reference.as_object().unwrap().values().next().unwrap().as_str().unwrap()
        )
    }

    #[track_caller]
    pub fn click_element(&self, xpath: &str) {
        self.post_command(&format!("{}/click", self.find_element(xpath)), json!({}));
    }

    #[track_caller]
    pub fn send_keys(&self, xpath: &str, keys: &str) {
        self.post_command(&format!("{}/value", self.find_element(xpath)), json!({"text": keys}));
    }

    pub fn execute_script(&self, script: &str) -> Value {
        self.post_command("/execute/sync", json!({"script": script, "args": []}))
    }

    /// Asserts that the console log is empty and that the page itself was the only network request.
    #[track_caller]
    pub fn assert_no_console_output_or_extra_requests(&self) {
        assert_eq!(self.post_command("/se/log", json!({"type": "browser"})), json!([]));
        let events = self.post_command("/se/log", json!({"type": "performance"})).to_string();
        assert_eq!(events.matches("Network.requestWillBeSent\\\"").count(), 1, "{events}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = STACK.send_request(Method::DELETE, &self.session_url, "", Vec::new());
        let _ = self.driver_process.kill().and_then(|()| self.driver_process.wait());
    }
}
