//! API server requests: paginated lists, single-object reads and JSON patches.
//!
//! kube builds each URL. `HttpClient` sends the request, because `kube::Api` neither retries a failed body
//! read nor limits the body size, and it logs a body that fails to parse.

use http::StatusCode;
use kube::api::{GetParams, ListParams, Patch, PatchParams};
use kube::core::{ApiResource, DynamicObject, GroupVersionKind, ListMeta, Resource};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::error::{ApiError, ApiOperation, Result};
use crate::k8s::kind::{Kind, KindDefinition};
use crate::k8s::workload::ObjectId;
use crate::sizing::usage::origin::ClusterIdentity;
use crate::sources::http::{BufferedResponse, HttpClient, JSON_MEDIA_TYPE, Request};

pub const FIELD_MANAGER: &str = "kubectl-rightsize";
const PAGE_SIZE: u32 = 500;
const MAX_LIST_RESTARTS: u32 = 2;
const DISCOVERY_MEDIA_TYPE: &str =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";
const METADATA_ONLY_MEDIA_TYPE: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// A client for one Kubernetes API server.
#[derive(Clone)]
pub struct Api {
    pub http: HttpClient,
    pub client: kube::Client,
    /// Host and port, for messages.
    pub server: String,
    /// The kubeconfig context, or `None` with `--server` or in-cluster configuration.
    pub context: Option<String>,
    pub default_namespace: String,
}

pub fn get_kind_definition(kind: &Kind) -> Result<KindDefinition> {
    kind.get_definition().ok_or_else(|| ApiError::UnknownKind(kind.clone()))
}

/// Returns kube's request builder for the objects of `kind` in `namespace`, or in all namespaces.
fn create_request_builder(kind: &Kind, namespace: Option<&str>) -> Result<kube::core::Request> {
    let definition = get_kind_definition(kind)?;
    let version = definition.api_version.rsplit('/').next().unwrap_or_default();
    let group_version_kind = GroupVersionKind::gvk(definition.get_group(), version, kind.as_str());
    let resource = ApiResource::from_gvk_with_plural(&group_version_kind, definition.plural);
    Ok(kube::core::Request::new(DynamicObject::url_path(&resource, namespace)))
}

/// The outcome of an API request, with 404 and 403 separated so that the caller can tolerate them.
pub enum ApiOutcome<T> {
    Found(T),
    /// The server has no such kind or object.
    NotFound(ApiError),
    Forbidden(ApiError),
}

impl<T> ApiOutcome<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> ApiOutcome<U> {
        match self {
            Self::Found(value) => ApiOutcome::Found(convert(value)),
            Self::NotFound(error) => ApiOutcome::NotFound(error),
            Self::Forbidden(error) => ApiOutcome::Forbidden(error),
        }
    }

    pub fn into_result(self) -> Result<T> {
        match self {
            Self::Found(value) => Ok(value),
            Self::NotFound(error) | Self::Forbidden(error) => Err(error),
        }
    }
}

/// One page of a list. Unlike `kube::core::ObjectList`, it does not require `T: Clone`.
#[derive(Deserialize)]
struct Page<T> {
    items: Option<Vec<T>>,
    metadata: ListMeta,
}

impl Api {
    pub async fn list_objects<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
    ) -> Result<ApiOutcome<Vec<T>>> {
        self.list_all_pages(kind, namespace, JSON_MEDIA_TYPE, ListParams::default()).await
    }

    pub async fn list_by_selector<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        namespace: &str,
        selector: &str,
    ) -> Result<ApiOutcome<Vec<T>>> {
        self.list_all_pages(kind, Some(namespace), JSON_MEDIA_TYPE, ListParams::default().labels(selector))
            .await
    }

    pub async fn list_metadata<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
    ) -> Result<ApiOutcome<Vec<T>>> {
        self.list_all_pages(kind, namespace, METADATA_ONLY_MEDIA_TYPE, ListParams::default()).await
    }

    /// Returns an empty list if the CRD is not installed. Authorization precedes routing, so a missing CRD
    /// can also produce a 403.
    pub async fn list_custom_resources<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
    ) -> Result<ApiOutcome<Vec<T>>> {
        Ok(match self.list_objects(kind, namespace).await? {
            ApiOutcome::NotFound(_) => ApiOutcome::Found(Vec::new()),
            ApiOutcome::Forbidden(_) if self.is_api_group_missing(kind).await? => {
                ApiOutcome::Found(Vec::new())
            }
            outcome => outcome,
        })
    }

    /// Applies a JSON patch to the object or its `subresource`. Returns `None` on a resourceVersion conflict.
    pub async fn patch_object(
        &self,
        id: &ObjectId,
        subresource: Option<&str>,
        patch: &Value,
        is_dry_run: bool,
    ) -> Result<Option<Value>> {
        let builder = create_request_builder(&id.kind, Some(&id.namespace))?;
        let parameters = PatchParams {
            dry_run: is_dry_run,
            field_manager: Some(FIELD_MANAGER.to_owned()),
            ..PatchParams::default()
        };
        // Only the URL is used, which is the same for every patch type. `Patch::Json` needs two more crates.
        let url_request = match subresource {
            Some(subresource) => {
                builder.patch_subresource(subresource, &id.name, &parameters, &Patch::Merge(()))?
            }
            None => builder.patch(&id.name, &parameters, &Patch::Merge(()))?,
        };
        let (url, body) = (url_request.uri().to_string(), patch.to_string().into_bytes());
        let request = Request {
            method: http::Method::PATCH,
            ..Request::post(url, "application/json-patch+json", body)
        };
        let (response, plural) = (self.send_request(&request).await?, get_kind_definition(&id.kind)?.plural);
        if response.status == StatusCode::CONFLICT {
            return Ok(None);
        }
        if !response.status.is_client_error() || response.status == StatusCode::UNAUTHORIZED {
            return self
                .parse_response(&response, "patch", plural, Some(&id.namespace))?
                .into_result()
                .map(Some);
        }
        let (id, message) = (Box::new(id.clone()), response.extract_error_message());
        Err(match response.status {
            StatusCode::NOT_FOUND if subresource.is_some() => ApiError::SubresourceNotFound { id, message },
            StatusCode::FORBIDDEN if message.contains("cannot patch") => {
                let resource = subresource.map_or(plural.to_owned(), |name| format!("{plural}/{name}"));
                ApiError::PatchForbidden { id, resource, message }
            }
            _ => ApiError::PatchRejected { id, message },
        })
    }

    /// Also returns true if `kind` is not installed, because no permission is needed then.
    pub async fn can_list(&self, kind: &Kind, namespace: Option<&str>) -> Result<bool> {
        let request = create_request_builder(kind, namespace)?.list(&ListParams::default().limit(1))?;
        let response = self.send_get(request.uri().to_string(), METADATA_ONLY_MEDIA_TYPE).await?;
        let outcome = self.parse_response::<IgnoredAny>(
            &response,
            "list",
            get_kind_definition(kind)?.plural,
            namespace,
        )?;
        Ok(!matches!(outcome, ApiOutcome::Forbidden(_)) || self.is_api_group_missing(kind).await?)
    }

    async fn is_api_group_missing(&self, kind: &Kind) -> Result<bool> {
        let collection_path = create_request_builder(kind, None)?.url_path;
        let (group_version_path, _plural) = collection_path.rsplit_once('/').unwrap_or_default();
        Ok(self.send_get(group_version_path.to_owned(), JSON_MEDIA_TYPE).await?.status
            == StatusCode::NOT_FOUND)
    }

    pub async fn get_identity(&self) -> Result<ClusterIdentity> {
        let namespace: Value =
            self.get_object(&Kind::Namespace, None, "kube-system").await?.into_result().unwrap_or_default();
        Ok(ClusterIdentity {
            name: self.context.clone().unwrap_or_else(|| self.server.clone()),
            uid: namespace["metadata"]["uid"].as_str().map(str::to_owned),
            server: Some(self.server.clone()),
        })
    }

    pub async fn get_server_version(&self) -> Result<String> {
        let response = self.send_get("/version".to_owned(), JSON_MEDIA_TYPE).await?;
        let version: Value = self.parse_response(&response, "get", "the version", None)?.into_result()?;
        Ok(version["gitVersion"].as_str().unwrap_or("an unknown version").to_owned())
    }

    /// Returns the discovery document of the named API groups.
    pub async fn get_api_groups(&self) -> Result<Value> {
        let response = self.send_get("/apis".to_owned(), DISCOVERY_MEDIA_TYPE).await?;
        self.parse_response(&response, "get", "the API groups", None)?.into_result()
    }

    /// `namespace` is `None` for a cluster-scoped kind.
    pub async fn get_object<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<ApiOutcome<T>> {
        let request = match create_request_builder(kind, namespace)?.get(name, &GetParams::default()) {
            Ok(request) => request,
            // No object has an invalid name.
            Err(error) => return Ok(ApiOutcome::NotFound(error.into())),
        };
        let response = self.send_get(request.uri().to_string(), JSON_MEDIA_TYPE).await?;
        self.parse_response(&response, "get", get_kind_definition(kind)?.plural, namespace)
    }

    async fn list_all_pages<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        accept: &str,
        parameters: ListParams,
    ) -> Result<ApiOutcome<Vec<T>>> {
        let (builder, plural) = (create_request_builder(kind, namespace)?, get_kind_definition(kind)?.plural);
        let (mut items, mut parameters, mut restart_count) = (Vec::new(), parameters.limit(PAGE_SIZE), 0);
        loop {
            let response = self.send_get(builder.list(&parameters)?.uri().to_string(), accept).await?;
            // The continue token has expired. Restart the list to get a consistent result.
            if response.status == StatusCode::GONE && restart_count < MAX_LIST_RESTARTS {
                (items, parameters.continue_token, restart_count) = (Vec::new(), None, restart_count + 1);
                continue;
            }
            let page: Page<T> = match self.parse_response(&response, "list", plural, namespace)? {
                ApiOutcome::Found(page) => page,
                failure => return Ok(failure.map(|_| Vec::new())),
            };
            items.extend(page.items.into_iter().flatten());
            parameters.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if parameters.continue_token.is_none() {
                return Ok(ApiOutcome::Found(items));
            }
        }
    }

    async fn send_get(&self, url: String, accept: &str) -> Result<BufferedResponse> {
        self.send_request(&Request::get(url, accept)).await
    }

    async fn send_request(&self, request: &Request<'_>) -> Result<BufferedResponse> {
        self.http
            .send_request(request)
            .await
            .map_err(|source| ApiError::Unreachable { server: self.server.clone(), source })
    }

    fn parse_response<T: DeserializeOwned>(
        &self,
        response: &BufferedResponse,
        verb: &'static str,
        resource: &'static str,
        namespace: Option<&str>,
    ) -> Result<ApiOutcome<T>> {
        let operation = Box::new(ApiOperation {
            verb,
            resource,
            server: self.server.clone(),
            is_namespaced: namespace.is_some(),
        });
        if response.status == StatusCode::OK {
            return serde_json::from_slice(&response.body)
                .map(ApiOutcome::Found)
                .map_err(|source| ApiError::InvalidResponse { operation, source });
        }
        let message = response.extract_error_message();
        match response.status {
            StatusCode::NOT_FOUND => Ok(ApiOutcome::NotFound(ApiError::NotFound { operation, message })),
            StatusCode::FORBIDDEN => Ok(ApiOutcome::Forbidden(ApiError::Forbidden { operation, message })),
            StatusCode::UNAUTHORIZED => Err(ApiError::Unauthorized { operation, message }),
            _ => Err(ApiError::UnexpectedStatus { operation, message }),
        }
    }
}
