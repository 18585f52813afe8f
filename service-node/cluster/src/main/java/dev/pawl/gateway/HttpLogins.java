package dev.pawl.gateway;

import com.google.gson.Gson;
import dev.pawl.api.Refusal;
import dev.pawl.logins.LdapDomain;
import dev.pawl.logins.OpenIdDomain;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;

/** Who makes an HTTP call: by its Authorization header, or by the monitor's cookie. */
final class HttpLogins {
    private static final Duration TIME_TO_SIGN_ON = Duration.ofMinutes(10);

    private final Authenticator authenticator;
    private final DomainUsers domains;
    private final String cookiePrefix;
    private final String cookieAttributes;

    HttpLogins(Authenticator authenticator, DomainUsers domains, String clusterId, boolean tls) {
        this.domains = domains;
        this.authenticator = authenticator;
        // Cookies ignore ports, so two clusters on one host need two names.
        this.cookiePrefix = (tls ? "__Host-pawl-" : "pawl-") + HexFormat.of().toHexDigits(clusterId.hashCode()) + "=";
        this.cookieAttributes = "; Path=/; HttpOnly; SameSite=Strict" + (tls ? "; Secure" : "");
    }

    Principal authenticate(HttpCall call) throws IOException {
        Optional<String> header = call.header("Authorization");
        Optional<String> cookie = cookie(call);
        return header.isEmpty() && cookie.isPresent()
                ? authenticator.byCookie(cookie.get(), call.address())
                : authenticator.byHeader(header.orElse(null), call.address());
    }

    void logIn(HttpCall call) throws IOException {
        String secret = authenticator.logIn(authenticate(call));
        setCookie(call, secret, Authenticator.LOGIN_LIFETIME.toSeconds());
    }

    void logOut(HttpCall call) throws IOException {
        authenticator.logOut(authenticate(call), cookie(call).orElse(""));
        setCookie(call, "", 0);
    }

    /**
     * A browser adds cookies and remembered passwords to requests that other sites make, but says where each request
     * comes from. Other programs send neither header.
     */
    static void refuseCrossSite(HttpCall call) {
        String host = call.header("Host").orElse("");
        boolean own = call.header("Sec-Fetch-Site")
                .map(site -> site.equals("same-origin") || site.equals("none"))
                .or(() -> call.header("Origin").map(origin -> origin.endsWith("://" + host)))
                .orElse(true);
        if (!own) {
            throw new Refusal(Reason.NOT_PERMITTED, "a page of another site may not call Pawl");
        }
    }

    /** For the login page. */
    String choices() {
        return new Gson()
                .toJson(Map.of(
                        "directories",
                        domains.all(LdapDomain.class).map(LdapDomain::name).toList(),
                        "providers",
                        domains.all(OpenIdDomain.class)
                                .filter(OpenIdDomain::logsInBrowsers)
                                .map(OpenIdDomain::name)
                                .toList()));
    }

    /** Sends the browser to a provider, or takes it back from there. A failure is shown as plain text. */
    void signOn(HttpCall call, String step) throws IOException {
        String prefix = cookiePrefix.replace("=", "-sso=");
        // It must come with the browser's return from the provider's site, which a strict cookie would not.
        String attributes = cookieAttributes.replace("Strict", "Lax");
        if (!step.equals("callback")) {
            String secret = PasswordHashes.generate();
            String url = provider(step).authorizationUrl(secret);
            call.addCookie(prefix + secret + step + "; Max-Age=" + TIME_TO_SIGN_ON.toSeconds() + attributes);
            call.redirect(url);
            return;
        }
        call.addCookie(prefix + "; Max-Age=0" + attributes);
        try {
            int length = PasswordHashes.generate().length();
            String begun = cookie(call, prefix)
                    .filter(value -> value.length() > length)
                    .orElseThrow(() -> new Refusal(
                            Reason.UNAUTHENTICATED,
                            "this browser has begun no login here in the last ten minutes; open the monitor at"
                                    + " its monitor-url"));
            OpenIdDomain provider = provider(begun.substring(length));
            String secret = authenticator.signOn(
                    provider.finish(begun.substring(0, length), call.query()),
                    provider.loginLifetime(),
                    call.address());
            call.addCookie(cookiePrefix + secret + "; Max-Age="
                    + provider.loginLifetime().toSeconds() + cookieAttributes);
            call.redirect("../");
        } catch (Refusal refusal) {
            authenticator.recordLogin("", call.address(), refusal.reason().name());
            call.send(403, HttpCall.TEXT, "You are not logged in: " + refusal.getMessage() + "\n");
        }
    }

    private OpenIdDomain provider(String name) {
        return domains.all(OpenIdDomain.class)
                .filter(domain -> domain.logsInBrowsers() && domain.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new Refusal(Reason.NOT_FOUND, "there is no such provider"));
    }

    private Optional<String> cookie(HttpCall call) {
        return cookie(call, cookiePrefix);
    }

    private static Optional<String> cookie(HttpCall call, String prefix) {
        return Arrays.stream(call.header("Cookie").orElse("").split("; *"))
                .filter(cookie -> cookie.startsWith(prefix))
                .map(cookie -> cookie.substring(prefix.length()))
                .findFirst();
    }

    private void setCookie(HttpCall call, String value, long seconds) {
        call.addCookie(cookiePrefix + value + "; Max-Age=" + seconds + cookieAttributes);
        call.send(204, HttpCall.TEXT, "");
    }
}
