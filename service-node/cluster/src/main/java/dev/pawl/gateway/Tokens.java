package dev.pawl.gateway;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Timestamps;
import dev.pawl.v1.Token;
import dev.pawl.wire.StoredToken;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * API tokens and the monitor's cookies. A secret reads {@code pawl_USER_RANDOM}: it names the account that holds its
 * digest, and scanners for leaked secrets can be taught its prefix.
 */
final class Tokens {
    private static final Pattern SECRET = Pattern.compile("pawl_(.+)_[0-9a-f]{40}");

    private Tokens() {}

    static String newSecret(String user) {
        return "pawl_" + user + "_" + PasswordHashes.generate();
    }

    /** The user that the text names, if it has a token's shape. */
    static Optional<String> owner(String secret) {
        Matcher matcher = SECRET.matcher(secret);
        return matcher.matches() ? Optional.of(matcher.group(1)) : Optional.empty();
    }

    /** {@code lifetime} is zero for a token that never expires. */
    static StoredToken.Builder stored(String secret, String name, Instant now, Duration lifetime) {
        Token.Builder token = Token.newBuilder()
                .setUser(owner(secret).orElseThrow())
                .setName(name)
                .setCreateTime(Timestamps.fromMillis(now.toEpochMilli()));
        if (!lifetime.isZero()) {
            token.setExpireTime(Timestamps.fromMillis(now.plus(lifetime).toEpochMilli()));
        }
        return StoredToken.newBuilder().setToken(token).setDigest(PasswordHashes.digest(secret));
    }

    static boolean isLive(StoredToken stored, Instant now) {
        Token token = stored.getToken();
        return !token.hasExpireTime() || Timestamps.toMillis(token.getExpireTime()) > now.toEpochMilli();
    }

    static boolean accepts(List<StoredToken> tokens, String secret, Instant now) {
        ByteString digest = PasswordHashes.digest(secret);
        return tokens.stream().anyMatch(token -> PasswordHashes.same(digest, token.getDigest()) && isLive(token, now));
    }
}
