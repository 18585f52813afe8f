package dev.pawl.gateway;

import dev.pawl.hub.HubSettings;
import dev.pawl.logins.SecurityDomain;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * @param services with {@code domain}, the names by which pmcmd asks for this cluster; its own comes first
 * @param grpc where to listen
 * @param http where to listen; null for no HTTP
 * @param tls null for plain text
 * @param allowPlainText whether plain text may be served beyond loopback
 */
public record GatewaySettings(
        String node,
        List<String> services,
        String domain,
        InetSocketAddress grpc,
        @Nullable InetSocketAddress http,
        @Nullable Tls tls,
        boolean allowPlainText,
        HubSettings hub,
        List<SecurityDomain> securityDomains) {}
