package dev.pawl.gateway;

import com.google.common.net.PercentEscaper;
import com.google.protobuf.ByteString;
import com.google.protobuf.util.Timestamps;
import dev.pawl.v1.Token;
import dev.pawl.wire.StoredToken;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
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
        return "pawl_" + escaped(user) + "_" + PasswordHashes.generate();
    }

    /** A user's name in ASCII, for a header or a file's name. */
    static String escaped(String user) {
        return new PercentEscaper("._@-", false).escape(user);
    }

    static String unescaped(String text) {
        return text.matches("([^%]|%\\p{XDigit}{2})*+") ? URLDecoder.decode(text, StandardCharsets.UTF_8) : text;
    }

    /** The user that the text names, if it has a token's shape. */
    static Optional<String> owner(String secret) {
        Matcher matcher = SECRET.matcher(secret);
        return matcher.matches() ? Optional.of(unescaped(matcher.group(1))) : Optional.empty();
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

    static Optional<StoredToken> find(List<StoredToken> tokens, ByteString digest, Instant now) {
        return tokens.stream()
                .filter(token -> PasswordHashes.same(digest, token.getDigest()) && isLive(token, now))
                .findFirst();
    }
}
