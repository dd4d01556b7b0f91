//! Sign-in for hosted assistants, through the operator's own OAuth issuer.

use std::sync::Arc;

use iwant_http::{Issuer, ProtectedResource};
use iwant_service::oauth::{AccessTokens, Trust};

use crate::settings::OAuthSettings;
use crate::{Base, Error, Result, Settings};

/// What clients are told, if OAuth is on.
pub(crate) fn resource(settings: &Settings) -> Option<ProtectedResource> {
    let (issuer, scope) = (settings.oauth.issuer.clone()?, settings.oauth.scope.clone());
    Some(ProtectedResource { public_url: settings.public_url(), issuer, scope })
}

/// What checks their tokens, if OAuth is on.
pub(super) fn access_tokens(base: &Base) -> Result<Option<AccessTokens>> {
    let OAuthSettings { audiences, scope, jwks_url, .. } = base.settings.oauth.clone();
    let Some(resource) = resource(&base.settings) else {
        let is_half_set = scope.is_some() || jwks_url.is_some() || !audiences.is_empty();
        let problem = Error::setting("oauth.issuer", "is needed beside the other oauth settings");
        return if is_half_set { Err(problem) } else { Ok(None) };
    };
    if jwks_url.as_ref().is_some_and(|url| !Issuer::is_secure(url)) {
        return Err(Error::setting("oauth.jwks_url", "must be an https:// URL"));
    }
    let is_scope = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
    if scope.as_ref().is_some_and(|scope| scope.is_empty() || !scope.bytes().all(is_scope)) {
        return Err(Error::setting("oauth.scope", "must be one scope, without spaces or quotes"));
    }
    let issuer = Issuer::new(&resource.issuer, jwks_url, base.roots()?);
    let issuer = issuer.ok_or_else(|| Error::setting("oauth.issuer", "must be an https:// URL"))?;
    let trust = Trust {
        audiences: [resource.identifiers(), audiences].concat(),
        issuer: resource.issuer,
        scope,
    };
    Ok(Some(AccessTokens::new(trust, base.context.clock.clone(), Arc::new(issuer))))
}
