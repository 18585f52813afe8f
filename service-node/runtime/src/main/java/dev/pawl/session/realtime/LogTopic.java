package dev.pawl.session.realtime;

import com.google.common.base.Joiner;
import com.google.common.collect.Maps;
import dev.pawl.definition.Source;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.stream.LogStream;
import dev.pawl.spi.stream.Subscription;
import dev.pawl.spi.stream.TopicReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A topic that is read by position, and its restart token: {@code 0:120,1:97} gives the next position of each log.
 *
 * @param group under which the broker is told how far the session is, unless the source names a subscription
 */
record LogTopic(SessionContext context, LogStream stream, Source.Queue source, String group) {
    TopicReader open() throws IOException {
        return stream.open(
                context.connection(source.connection()),
                new Subscription(
                        source.name(),
                        source.destination(),
                        Objects.requireNonNullElse(source.subscription(), group),
                        0),
                context);
    }

    String token(Map<Integer, Long> positions) {
        return source.name() + "=" + Joiner.on(',').withKeyValueSeparator(':').join(new TreeMap<>(positions));
    }

    /** Fails unless the topic is the one that the positions are of, and still has all that is to be read. */
    void check(TopicReader.Extent extent, String id, Map<Integer, Long> positions) {
        if (!id.isEmpty() && !id.equals(extent.id())) {
            throw new SessionException(source.destination()
                    + " is not the one that this session has read: it was deleted and made again, or is"
                    + " another cluster's. To read it from its start, `pawl reset WORKFLOW`");
        }
        Map<Integer, Long> kept = new TreeMap<>();
        List<String> losses = new ArrayList<>();
        positions.forEach((log, position) -> {
            TopicReader.Span span = extent.logs().getOrDefault(log, new TopicReader.Span(0, 0, 0));
            if (position > span.end()) {
                losses.add("partition %d ends at offset %d, before the %d that was read"
                        .formatted(log, span.end(), position));
                kept.put(log, span.end());
            } else if (position < span.first()) {
                losses.add("offsets %d to %d of partition %d were removed before they were read"
                        .formatted(position, span.first() - 1, log));
                kept.put(log, span.first());
            }
        });
        if (!losses.isEmpty()) {
            throw new SessionException("%s: %s. To go on all the same, `pawl reset WORKFLOW --token %s`"
                    .formatted(source.destination(), String.join("; ", losses), token(kept)));
        }
    }

    /** @param tokens none to start again at the oldest message */
    void reset(List<Sink> sinks, Map<String, String> tokens, StateShares shares) throws IOException {
        if (!Set.of(source.name()).containsAll(tokens.keySet())) {
            throw new SessionException("the session's only source with a token is " + source.name());
        }
        TopicReader.Extent extent;
        try (TopicReader reader = open()) {
            extent = reader.extent();
        }
        Map<Integer, Long> given = tokens.isEmpty()
                ? Map.of()
                : parse(tokens.getOrDefault(source.name(), "").strip(), extent);
        given.forEach((log, position) -> {
            TopicReader.Span span = extent.logs().get(log);
            if (span == null || position < span.first() || position > span.end()) {
                throw new SessionException(source.destination()
                        + (span == null
                                ? " has no partition " + log
                                : " has the offsets %d to %d in partition %d, and not %d"
                                        .formatted(span.first(), span.end(), log, position)));
            }
        });
        boolean partly =
                !given.isEmpty() && !given.keySet().equals(extent.logs().keySet());
        if (partly && shares.hasChanged()) {
            throw new SessionException(
                    "the number of the session's partitions has changed, so give a position for each of the topic's "
                            + extent.logs().size());
        }
        for (Sink sink : sinks) {
            sink.fence().reset(state -> {
                context.log("The token in " + sink.store().describe() + " was " + token(state.getPositionsMap()));
                if (partly
                        && !state.getTopicId().isEmpty()
                        && !state.getTopicId().equals(extent.id())) {
                    throw new SessionException(
                            source.destination() + " was made anew, so give a position for each of its "
                                    + extent.logs().size() + " partitions");
                } else if (!partly) {
                    state.clearPositions().clearTopicId();
                }
                state.putAllPositions(given);
                context.log("It is now "
                        + (given.isEmpty()
                                ? "empty, so that the topic is read from its start"
                                : token(state.getPositionsMap())));
            });
        }
        shares.accept();
    }

    private static Map<Integer, Long> parse(String token, TopicReader.Extent extent) {
        if (token.equals("latest")) {
            return Maps.transformValues(extent.logs(), TopicReader.Span::readable);
        }
        if (!token.matches("\\d{1,9}:\\d{1,18}(,\\d{1,9}:\\d{1,18})*+")) {
            throw new SessionException("\"" + token
                    + "\" is no token of a topic; write PARTITION:OFFSET for each, as in 0:120,1:97, or latest");
        }
        Map<Integer, Long> positions = new TreeMap<>();
        Stream.of(token.split(","))
                .map(each -> each.split(":"))
                .forEach(pair -> positions.put(Integer.valueOf(pair[0]), Long.valueOf(pair[1])));
        return positions;
    }
}
