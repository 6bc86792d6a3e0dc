//! AWS Signature Version 4. Keys come from environment variables or from the AWS CLI, which supports all
//! other credential sources.

use std::str::FromStr;
use std::time::SystemTime;

use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings};
use aws_sigv4::sign::v4::SigningParams;
use serde::Deserialize;

use super::error::CredentialsError;

pub const EXPORT_CREDENTIALS_COMMAND: [&str; 5] =
    ["aws", "configure", "export-credentials", "--format", "process"];

/// AWS credentials in the `credential_process` JSON format.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct AwsKeys {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
}

impl AwsKeys {
    pub fn from_environment() -> Option<Self> {
        let read_variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        Some(Self {
            access_key_id: read_variable("AWS_ACCESS_KEY_ID")?,
            secret_access_key: read_variable("AWS_SECRET_ACCESS_KEY")?,
            session_token: read_variable("AWS_SESSION_TOKEN"),
        })
    }
}

impl FromStr for AwsKeys {
    type Err = CredentialsError;

    fn from_str(exported_json: &str) -> Result<Self, CredentialsError> {
        serde_json::from_str(exported_json).map_err(|_| CredentialsError::MissingAwsKeys)
    }
}

pub fn sign_request(
    request: &mut http::Request<Vec<u8>>,
    keys: &AwsKeys,
    region: &str,
    service: &str,
    time: SystemTime,
) -> Result<(), CredentialsError> {
    let identity = aws_credential_types::Credentials::new(
        &keys.access_key_id,
        &keys.secret_access_key,
        keys.session_token.clone(),
        None,
        "user",
    )
    .into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name(service)
        .time(time)
        .settings(SigningSettings::default());
    let parameters = parameters.build().map_err(|error| CredentialsError::Signing(error.into()))?.into();
    // A proxy may rewrite the `Accept*` headers, so they are not signed.
    let signed_headers = request.headers().iter().filter(|(name, _)| !name.as_str().starts_with("accept"));
    let headers = signed_headers.filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    let signable = SignableRequest::new(
        request.method().as_str(),
        request.uri().to_string(),
        headers,
        SignableBody::Bytes(request.body()),
    );
    let output = signable.and_then(|signable| aws_sigv4::http_request::sign(signable, &parameters));
    output
        .map_err(|error| CredentialsError::Signing(error.into()))?
        .into_parts()
        .0
        .apply_to_request_http1x(request);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The worked example of the AWS General Reference: IAM's ListUsers on 30 August 2015.
    #[test]
    fn sign_request_matches_aws_reference_example() {
        let exported_json = r#"{
            "AccessKeyId": "AKIDEXAMPLE",
            "SecretAccessKey": "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"
        }"#;
        let keys = exported_json.parse().unwrap();
        let request = http::Request::get("https://iam.amazonaws.com/?Action=ListUsers&Version=2010-05-08");
        let mut request = request
            .header("content-type", "application/x-www-form-urlencoded; charset=utf-8")
            .body(Vec::new())
            .unwrap();
        let time: jiff::Timestamp = "2015-08-30T12:36:00Z".parse().unwrap();
        sign_request(&mut request, &keys, "us-east-1", "iam", time.into()).unwrap();
        assert_eq!(
            request.headers()["authorization"],
            "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/iam/aws4_request, \
             SignedHeaders=content-type;host;x-amz-date, \
             Signature=5d672d79c15b13162d9279b0855cfba6789a8edb4c82c400e06b5924a6f2b5d7"
        );
    }
}
