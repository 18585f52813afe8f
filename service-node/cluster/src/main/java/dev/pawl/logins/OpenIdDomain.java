package dev.pawl.logins;

import com.google.common.base.Suppliers;
import com.google.common.base.Throwables;
import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.jwk.source.RateLimitReachedException;
import com.nimbusds.jose.proc.BadJOSEException;
import com.nimbusds.jose.proc.DefaultJOSEObjectTypeVerifier;
import com.nimbusds.jose.proc.JWSVerificationKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.Resource;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.nimbusds.jwt.proc.DefaultJWTClaimsVerifier;
import com.nimbusds.jwt.proc.DefaultJWTProcessor;
import dev.pawl.api.Refusal;
import dev.pawl.v1.Grant;
import dev.pawl.v1.Reason;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.text.ParseException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;

/** An OpenID Connect provider: logins by the code flow with PKCE, and access tokens for the API. */
public final class OpenIdDomain implements SecurityDomain {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration DISCOVERY_KEPT = Duration.ofHours(1);
    private static final int MOST_BYTES = 1 << 20;
    private static final int CLOCK_SKEW_SECONDS = 30;

    private final String name;
    private final String issuer;
    private final Optional<String> clientId;
    private final Optional<String> clientSecret;
    private final String callback;
    private final Optional<String> audience;
    private final String scopes;
    private final String nameClaim;
    private final String groupsClaim;
    private final Duration loginLifetime;
    private final Map<String, List<Grant>> roles;
    private final HttpClient http;
    private final Supplier<JsonObject> provider = Suppliers.memoizeWithExpiration(this::discover, DISCOVERY_KEPT);
    private final Supplier<JWKSource<SecurityContext>> keys = Suppliers.memoize(this::keys);

    OpenIdDomain(DomainKeys keys, SSLContext tls) {
        name = keys.name();
        issuer = keys.require("issuer");
        clientId = keys.find("client-id");
        clientSecret = keys.secret("client-secret-file");
        callback = keys.find("monitor-url").orElse("").replaceFirst("/$", "") + "/sso/callback";
        audience = keys.find("audience");
        scopes = String.join(" ", keys.list("scopes").isEmpty() ? List.of("openid", "profile") : keys.list("scopes"));
        nameClaim = keys.find("name-claim").orElse("preferred_username");
        groupsClaim = keys.find("groups-claim").orElse("groups");
        loginLifetime = keys.duration("login-lifetime", "1h");
        roles = keys.roles(group -> group);
        http = HttpClient.newBuilder()
                .sslContext(tls)
                .connectTimeout(PATIENCE)
                .version(HttpClient.Version.HTTP_1_1)
                .build();
        if (!isSafe(issuer) || (clientId.isPresent() && !isSafe(callback))) {
            throw keys.fault("issuer and, with a client-id, monitor-url must be https URLs");
        }
        if (clientId.equals(audience)) {
            throw keys.fault(
                    "it needs a client-id for the monitor, an audience for the API, or both; and they must differ, or"
                            + " a login's ID token would pass for an access token");
        }
    }

    @Override
    public String name() {
        return name;
    }

    public boolean logsInBrowsers() {
        return clientId.isPresent();
    }

    public Duration loginLifetime() {
        return loginLifetime;
    }

    /**
     * Where a browser logs in.
     *
     * @param secret of this one login, which only the browser keeps, so that any node can finish it
     */
    public String authorizationUrl(String secret) {
        String endpoint = endpoint("authorization_endpoint");
        return endpoint
                + (endpoint.contains("?") ? "&" : "?")
                + form(Map.of(
                        "response_type",
                        "code",
                        "client_id",
                        clientId.orElseThrow(),
                        "redirect_uri",
                        callback,
                        "scope",
                        scopes,
                        "state",
                        derived(secret, "state"),
                        "nonce",
                        derived(secret, "nonce"),
                        "code_challenge",
                        derived(derived(secret, "verifier"), ""),
                        "code_challenge_method",
                        "S256"));
    }

    /** Takes the provider's answer to that. */
    public Identity finish(String secret, Map<String, String> answer) {
        if (!derived(secret, "state").equals(answer.get("state"))
                || !answer.getOrDefault("iss", issuer).equals(issuer)) {
            throw refusal("this answer is not for the login that this browser began; begin again");
        }
        if (!answer.containsKey("code")) {
            throw refusal(
                    "the provider says " + answer.get("error") + ": " + answer.getOrDefault("error_description", ""));
        }
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(endpoint("token_endpoint")))
                .header("Content-Type", "application/x-www-form-urlencoded")
                .POST(HttpRequest.BodyPublishers.ofString(form(Map.of(
                        "grant_type",
                        "authorization_code",
                        "code",
                        answer.get("code"),
                        "client_id",
                        clientId.orElseThrow(),
                        "redirect_uri",
                        callback,
                        "code_verifier",
                        derived(secret, "verifier")))));
        clientSecret.ifPresent(given -> request.header(
                "Authorization",
                "Basic "
                        + Base64.getEncoder()
                                .encodeToString((encoded(clientId.orElseThrow()) + ":" + encoded(given))
                                        .getBytes(StandardCharsets.UTF_8))));
        JsonObject tokens = fetch(request);
        if (!tokens.has("id_token")) {
            throw refusal(
                    "the provider gave no ID token: " + tokens.get("error") + " " + tokens.get("error_description"));
        }
        JsonObject claims = verified(
                tokens.get("id_token").getAsString(),
                clientId.orElseThrow(),
                new JWTClaimsSet.Builder().claim("nonce", derived(secret, "nonce")));
        if (claims.has("azp") && !texts(claims, "azp").equals(List.of(clientId.orElseThrow()))) {
            throw refusal("the ID token is for another client");
        }
        // Many providers keep names and groups out of the token.
        if ((texts(claims, nameClaim).isEmpty() || texts(claims, groupsClaim).isEmpty())
                && provider.get().has("userinfo_endpoint")
                && tokens.has("access_token")) {
            JsonObject more = fetch(HttpRequest.newBuilder(URI.create(endpoint("userinfo_endpoint")))
                    .header(
                            "Authorization",
                            "Bearer " + tokens.get("access_token").getAsString()));
            if (texts(more, "sub").equals(texts(claims, "sub"))) {
                more.asMap().forEach(claims.asMap()::putIfAbsent);
            }
        }
        return identity(claims);
    }

    /** Empty if the token says that it is from another issuer. */
    public Optional<Identity> byAccessToken(String token) {
        try {
            return audience.isPresent()
                            && issuer.equals(
                                    SignedJWT.parse(token).getJWTClaimsSet().getIssuer())
                    ? Optional.of(identity(verified(token, audience.get(), new JWTClaimsSet.Builder())))
                    : Optional.empty();
        } catch (ParseException e) {
            return Optional.empty();
        }
    }

    private JsonObject verified(String token, String forWhom, JWTClaimsSet.Builder exact) {
        DefaultJWTProcessor<SecurityContext> processor = new DefaultJWTProcessor<>();
        processor.setJWSTypeVerifier(new DefaultJOSEObjectTypeVerifier<>(
                JOSEObjectType.JWT, new JOSEObjectType("at+jwt"), new JOSEObjectType("application/at+jwt"), null));
        processor.setJWSKeySelector(new JWSVerificationKeySelector<>(
                Sets.union(JWSAlgorithm.Family.RSA, JWSAlgorithm.Family.EC), keys.get()));
        DefaultJWTClaimsVerifier<SecurityContext> claims =
                new DefaultJWTClaimsVerifier<>(forWhom, exact.issuer(issuer).build(), Sets.newHashSet("sub", "exp"));
        claims.setMaxClockSkew(CLOCK_SKEW_SECONDS);
        processor.setJWTClaimsSetVerifier(claims);
        try {
            return JsonParser.parseString(processor.process(token, null).toString())
                    .getAsJsonObject();
        } catch (RateLimitReachedException e) {
            throw refusal("the token is signed with a key that the provider does not list");
        } catch (KeySourceException e) {
            throw unavailable(Throwables.getRootCause(e).toString());
        } catch (ParseException | BadJOSEException | JOSEException e) {
            throw refusal("the token is refused: " + e.getMessage());
        }
    }

    private Identity identity(JsonObject claims) {
        String subject = texts(claims, "sub").get(0);
        return new Identity(
                texts(claims, nameClaim).stream().findFirst().orElse(subject) + "@" + name,
                subject,
                texts(claims, groupsClaim).stream()
                        .flatMap(group -> roles.getOrDefault(group, List.of()).stream())
                        .distinct()
                        .toList());
    }

    /** A name with dots that is no claim leads into one, as realm_access.roles does. */
    private static List<String> texts(JsonObject claims, String claim) {
        JsonElement value = claims.get(claim);
        String[] parts = claim.split("\\.", 2);
        if (value == null) {
            return parts.length == 2 && claims.get(parts[0]) instanceof JsonObject inner
                    ? texts(inner, parts[1])
                    : List.of();
        }
        return (value.isJsonArray() ? value.getAsJsonArray().asList() : List.of(value))
                .stream()
                        .filter(JsonElement::isJsonPrimitive)
                        .map(JsonElement::getAsString)
                        .toList();
    }

    private JsonObject discover() {
        JsonObject found = fetch(HttpRequest.newBuilder(
                URI.create(issuer.replaceFirst("/$", "") + "/.well-known/openid-configuration")));
        if (!texts(found, "issuer").equals(List.of(issuer))) {
            throw unavailable("it calls itself " + found.get("issuer") + ", and not " + issuer);
        }
        return found;
    }

    private JWKSource<SecurityContext> keys() {
        try {
            return JWKSourceBuilder.create(URI.create(endpoint("jwks_uri")).toURL(), url -> {
                        try {
                            return new Resource(
                                    fetch(HttpRequest.newBuilder(URI.create(url.toString())))
                                            .toString(),
                                    "application/json");
                        } catch (StatusRuntimeException e) {
                            throw new IOException(e);
                        }
                    })
                    .refreshAheadCache(false)
                    .outageTolerant(DISCOVERY_KEPT.toMillis())
                    .build();
        } catch (MalformedURLException e) {
            throw unavailable(e.toString());
        }
    }

    private String endpoint(String key) {
        return texts(provider.get(), key).stream()
                .filter(OpenIdDomain::isSafe)
                .findFirst()
                .orElseThrow(() -> unavailable("it has no " + key + " with https"));
    }

    private JsonObject fetch(HttpRequest.Builder request) {
        try {
            HttpResponse<String> response = http.sendAsync(
                            request.header("Accept", "application/json").build(), HttpResponse.BodyHandlers.ofString())
                    .get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            if (response.statusCode() >= HttpURLConnection.HTTP_INTERNAL_ERROR
                    || response.body().length() > MOST_BYTES) {
                throw unavailable("it answers with " + response.statusCode());
            }
            return JsonParser.parseString(response.body()).getAsJsonObject();
        } catch (ExecutionException
                | TimeoutException
                | InterruptedException
                | JsonParseException
                | IllegalStateException e) {
            throw unavailable(Throwables.getRootCause(e).toString());
        }
    }

    private static boolean isSafe(String url) {
        return url.matches("https://[^\\s/]+(/\\S*)?|http://(localhost|127\\.0\\.0\\.1)(:\\d+)?(/\\S*)?");
    }

    private static String derived(String secret, String use) {
        return Base64.getUrlEncoder()
                .withoutPadding()
                .encodeToString(Hashing.sha256()
                        .hashString(secret + use, StandardCharsets.UTF_8)
                        .asBytes());
    }

    private static String form(Map<String, String> fields) {
        return fields.entrySet().stream()
                .map(each -> each.getKey() + "=" + encoded(each.getValue()))
                .collect(Collectors.joining("&"));
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8);
    }

    private Refusal refusal(String why) {
        return new Refusal(Reason.UNAUTHENTICATED, name + ": " + why);
    }

    private StatusRuntimeException unavailable(String why) {
        return Status.UNAVAILABLE
                .withDescription("the provider " + name + " cannot be asked: " + why)
                .asRuntimeException();
    }
}
