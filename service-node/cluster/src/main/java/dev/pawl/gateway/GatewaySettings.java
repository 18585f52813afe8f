package dev.pawl.gateway;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * @param service with {@code domain}, the names by which pmcmd asks for this cluster
 * @param grpc where to listen
 * @param http where to listen; null for no HTTP
 * @param tls null for plain text
 * @param allowPlainText whether plain text may be served beyond loopback
 */
public record GatewaySettings(
        String node,
        String service,
        String domain,
        InetSocketAddress grpc,
        @Nullable InetSocketAddress http,
        @Nullable Tls tls,
        boolean allowPlainText) {}
