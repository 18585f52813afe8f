package dev.pawl.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;

/**
 * Who the client says it is.
 *
 * @param user empty when the secret is an API token
 * @param secret a password or an API token; empty for no credentials
 */
public record Login(String user, String secret) {
    public static final Login NONE = new Login("", "");

    public static Login password(String user, String password) {
        return new Login(user, password);
    }

    public static Login token(String token) {
        return new Login("", token);
    }

    /** The value of the Authorization header, for gRPC and HTTP alike. */
    public String header() {
        return user.isEmpty()
                ? "Bearer " + secret.strip()
                : "Basic " + Base64.getEncoder().encodeToString((user + ":" + secret).getBytes(UTF_8));
    }

    @Override
    public String toString() {
        return user.isEmpty() ? "a token" : user;
    }
}
