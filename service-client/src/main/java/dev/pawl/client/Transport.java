package dev.pawl.client;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Whether calls are encrypted, and whom the client trusts.
 *
 * @param tls when null, TLS is used for every address but loopback
 * @param caFile the certificates of trusted authorities, as PEM; when null, the Java runtime's own
 */
public record Transport(@Nullable Boolean tls, @Nullable Path caFile) {
    public static final Transport AUTOMATIC = new Transport(null, null);
    public static final Transport PLAIN = new Transport(false, null);

    public static Transport tls(Path caFile) {
        return new Transport(true, caFile);
    }

    /** From two settings of a file. A relative path starts beside that file. */
    static Transport of(Path file, @Nullable String tls, @Nullable String caFile) {
        Path authorities = caFile == null ? null : file.resolveSibling(caFile);
        if (tls == null) {
            return authorities == null ? AUTOMATIC : tls(authorities);
        }
        return switch (tls.toLowerCase(Locale.ROOT)) {
            case "true" -> new Transport(true, authorities);
            case "false" -> PLAIN;
            default -> throw new Refusal(Reason.BAD_REQUEST, file + ": tls is \"" + tls + "\"; write true or false");
        };
    }

    boolean encrypts(Address address) {
        return tls == null ? !address.isLoopback() : tls;
    }

    ChannelCredentials credentials(Address address) {
        if (!encrypts(address)) {
            return InsecureChannelCredentials.create();
        }
        if (caFile == null) {
            return TlsChannelCredentials.create();
        }
        try {
            return TlsChannelCredentials.newBuilder()
                    .trustManager(caFile.toFile())
                    .build();
        } catch (IOException e) {
            throw Refusal.unreadable(caFile, e);
        }
    }
}
