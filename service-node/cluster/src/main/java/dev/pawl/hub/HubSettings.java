package dev.pawl.hub;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * @param port its own, if it has one beside the HTTP port
 * @param repository the one name that a login may give; any, if it is empty
 * @param zone of the times in its replies
 */
public record HubSettings(
        @Nullable InetSocketAddress port, Optional<String> repository, Duration sessionIdle, ZoneId zone) {}
