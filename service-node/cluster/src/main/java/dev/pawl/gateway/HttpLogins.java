package dev.pawl.gateway;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;

/** Who makes an HTTP call: by its Authorization header, or by the monitor's cookie. */
final class HttpLogins {
    private final Authenticator authenticator;
    private final String cookiePrefix;
    private final String cookieAttributes;

    HttpLogins(Authenticator authenticator, String clusterId, boolean tls) {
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

    private Optional<String> cookie(HttpCall call) {
        return Arrays.stream(call.header("Cookie").orElse("").split("; *"))
                .filter(cookie -> cookie.startsWith(cookiePrefix))
                .map(cookie -> cookie.substring(cookiePrefix.length()))
                .findFirst();
    }

    private void setCookie(HttpCall call, String value, long seconds) {
        call.setHeader("Set-Cookie", cookiePrefix + value + "; Max-Age=" + seconds + cookieAttributes);
        call.send(204, HttpCall.TEXT, "");
    }
}
