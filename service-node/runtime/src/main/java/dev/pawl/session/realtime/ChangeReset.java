package dev.pawl.session.realtime;

import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.capture.LogPosition;
import dev.pawl.wire.RealTimeState;
import dev.pawl.wire.RestartToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** {@code pawl reset} for a session that captures changes. */
final class ChangeReset {
    private static final Pattern TOKEN = Pattern.compile("(.+?)(?:\\+(\\d{1,18}))?");

    private ChangeReset() {}

    /** @param given tokens by source name, which leave those of other sources as they are; none for a cold start */
    static void run(SessionContext context, Capture capture, List<Sink> sinks, Map<String, String> given)
            throws IOException {
        Map<String, RestartToken> tokens = given.isEmpty() ? Map.of() : tokens(capture, sinks, given);
        for (Sink sink : sinks) {
            sink.fence().reset(state -> {
                Map<String, RestartToken> old = Map.copyOf(state.getTokensMap());
                old.forEach((table, token) -> context.log(
                        "The token of " + table + " in " + sink.store().describe() + " was " + Cursors.show(token)));
                if (given.isEmpty()) {
                    state.clearTokens();
                }
                tokens.forEach((table, token) -> state.putTokens(table, withKnownDefinition(token, old.get(table))));
            });
        }
        if (given.isEmpty()) {
            capture.release();
        }
    }

    private static Map<String, RestartToken> tokens(Capture capture, List<Sink> sinks, Map<String, String> given)
            throws IOException {
        List<String> names =
                capture.tables().stream().map(table -> table.source().name()).toList();
        for (String source : given.keySet()) {
            if (!names.contains(source)) {
                throw new SessionException(
                        "the session has no change source " + source + "; it has " + String.join(", ", names));
            }
        }
        List<Table> named = capture.tables().stream()
                .filter(table -> given.containsKey(table.source().name()))
                .toList();
        List<Map.Entry<String, RestartToken>> kept = new ArrayList<>();
        for (Sink sink : sinks) {
            RealTimeState state = sink.fence().peek().orElse(RealTimeState.getDefaultInstance());
            capture.tables().stream()
                    .filter(table -> !named.contains(table) && state.containsTokens(table.id()))
                    .forEach(table -> kept.add(Map.entry(table.id(), state.getTokensOrThrow(table.id()))));
        }
        capture.attach(RestartTokens.points(kept));
        LogPosition now = capture.probe();
        Map<String, RestartToken> tokens = new HashMap<>();
        for (Table table : named) {
            String text =
                    Objects.requireNonNull(given.get(table.source().name())).strip();
            Matcher parts = TOKEN.matcher(text);
            LogPosition position = (parts.matches() ? LogPosition.find(parts.group(1)) : Optional.<LogPosition>empty())
                    .filter(place -> place.file().isEmpty() == now.file().isEmpty() && !now.isBefore(place))
                    .orElseThrow(() -> new SessionException("\"" + text + "\" is not a place in the source's log, which"
                            + " now ends at " + now + "; `pawl status` and a session's log show tokens"));
            tokens.put(
                    table.id(),
                    RestartTokens.stored(capture.token(table, position)).toBuilder()
                            .setChangesAfter(parts.group(2) == null ? 0 : Long.parseLong(parts.group(2)))
                            .build());
        }
        capture.attach(RestartTokens.points(tokens.entrySet()));
        return tokens;
    }

    /** The table may have been altered since that place. */
    private static RestartToken withKnownDefinition(RestartToken token, @Nullable RestartToken old) {
        return old != null && old.getPosition().equals(token.getPosition())
                ? token.toBuilder()
                        .clearDefinition()
                        .addAllDefinition(old.getDefinitionList())
                        .build()
                : token;
    }
}
