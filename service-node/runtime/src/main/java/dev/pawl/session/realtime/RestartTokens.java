package dev.pawl.session.realtime;

import dev.pawl.spi.capture.RestartPoint;
import dev.pawl.wire.RestartToken;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Restart tokens as they are stored, and as captures know them. */
final class RestartTokens {
    private RestartTokens() {}

    static RestartPoint point(RestartToken token) {
        return new RestartPoint(
                token.getPosition(),
                token.getChangesAfter(),
                token.getServer(),
                token.getFileBegun(),
                token.getGtids(),
                token.getDefinitionList(),
                token.getCatalogMap());
    }

    static List<Map.Entry<String, RestartPoint>> points(Collection<Map.Entry<String, RestartToken>> tokens) {
        return tokens.stream()
                .map(token -> Map.entry(token.getKey(), point(token.getValue())))
                .toList();
    }

    static RestartToken stored(RestartPoint point) {
        return RestartToken.newBuilder()
                .setPosition(point.position())
                .setChangesAfter(point.changesAfter())
                .setServer(point.server())
                .setFileBegun(point.logBegun())
                .setGtids(point.executed())
                .addAllDefinition(point.definition())
                .putAllCatalog(point.catalog())
                .build();
    }
}
