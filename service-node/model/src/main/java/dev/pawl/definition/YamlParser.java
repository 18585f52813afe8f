package dev.pawl.definition;

import dev.pawl.spi.Place;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/**
 * Builds one file's tree from the parser's events, which lets it bound depth and aliases, and keep every scalar as
 * text: {@code 007} and {@code no} stay as they were typed.
 */
final class YamlParser {
    static final int MAX_DEPTH = 100;

    private record Anchored(Yaml value, long size) {}

    private static final class Malformed extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Malformed(String message) {
            super(message);
        }
    }

    private final String file;
    private final Faults faults;
    private final Iterator<Event> events;
    private final Map<String, Anchored> anchors = new HashMap<>();
    private final Budget budget;
    private int line = 1;

    private YamlParser(String file, String text, Faults faults, Budget budget) {
        this.budget = budget;
        this.file = file;
        this.faults = faults;
        this.events = new Parse(LoadSettings.builder()
                        .setCodePointLimit(Integer.MAX_VALUE)
                        .setBufferSize(1 << 16)
                        .build())
                .parseString(text)
                .iterator();
    }

    /** Empty, with a fault, when the text is not one YAML document. */
    static Optional<Yaml> parse(String file, String text, Faults faults, Budget budget) {
        YamlParser parser = new YamlParser(file, text, faults, budget);
        try {
            return Optional.of(parser.document());
        } catch (MarkedYamlEngineException e) {
            // Not the exception's message: that quotes the line, which may hold a secret.
            int line = e.getProblemMark().map(Mark::getLine).orElse(0) + 1;
            int from = e.getContextMark().map(Mark::getLine).orElse(line - 1) + 1;
            faults.error(
                    new Place(file, line),
                    "this is not YAML: " + e.getProblem()
                            + (from == line ? "" : " (in what begins on line " + from + ")") + mend(e.getProblem()));
        } catch (YamlEngineException | Malformed e) {
            faults.error(new Place(file, parser.line), String.valueOf(e.getMessage()));
        }
        return Optional.empty();
    }

    private static String mend(String problem) {
        if (problem.contains("TAB")) {
            return "; indent with spaces";
        }
        if (problem.contains("escape")) {
            return "; use single quotes around text with backslashes";
        }
        return "; check the indentation, and put a value that holds ': ' or starts with a quote on lines of its"
                + " own after |";
    }

    private Yaml document() {
        next();
        if (next().getEventId() != Event.ID.DocumentStart) {
            throw new Malformed("the file is empty; write a workflow in it, or remove it");
        }
        Yaml root = value("the file", next(), 0, 0);
        next();
        if (next().getEventId() != Event.ID.StreamEnd) {
            throw new Malformed("a file holds one document; move what follows --- to a file of its own");
        }
        return root;
    }

    private Event next() {
        Event event = events.next();
        line = event.getStartMark().map(Mark::getLine).orElse(0) + 1;
        return event;
    }

    /** A scalar is placed where its text starts, and a collection at its key. */
    private Yaml value(String key, Event event, int keyLine, int depth) {
        if (depth > MAX_DEPTH) {
            throw new Malformed("this nests deeper than the limit of " + MAX_DEPTH);
        }
        Place place = new Place(file, keyLine > 0 ? keyLine : line);
        long before = budget.spent();
        count(event instanceof ScalarEvent scalar ? Budget.costOf(scalar.getValue()) : 1);
        Yaml value = switch (event.getEventId()) {
            case Scalar -> scalar(key, (ScalarEvent) event);
            case SequenceStart -> Yaml.list(key, place, faults, items(key, depth));
            case MappingStart -> Yaml.map(key, place, faults, entries(depth));
            default -> {
                String name = ((AliasEvent) event).getAlias().getValue();
                Anchored anchored = anchors.get(name);
                if (anchored == null) {
                    throw new Malformed("*" + name + " names no anchor; put quotes around a value that starts with *");
                }
                count(anchored.size());
                yield anchored.value().named(key);
            }
        };
        if (event.getEventId() != Event.ID.Alias) {
            ((NodeEvent) event)
                    .getAnchor()
                    .ifPresent(anchor -> anchors.put(anchor.getValue(), new Anchored(value, budget.spent() - before)));
        }
        return value;
    }

    private void count(long values) {
        if (!budget.spend(values)) {
            throw new Malformed(Budget.EXCEEDED);
        }
    }

    private Yaml scalar(String key, ScalarEvent event) {
        Place place = new Place(file, line + (event.isLiteral() || event.isFolded() ? 1 : 0));
        if (event.getTag().isPresent()) {
            faults.error(place, "YAML drops a leading !; put quotes around this value");
        }
        return Yaml.scalar(key, place, faults, event.getValue(), event.isPlain());
    }

    private List<Yaml> items(String key, int depth) {
        List<Yaml> items = new ArrayList<>();
        for (Event event = next(); event.getEventId() != Event.ID.SequenceEnd; event = next()) {
            items.add(value(key, event, 0, depth + 1));
        }
        return items;
    }

    private Map<String, Yaml> entries(int depth) {
        Map<String, Yaml> entries = new LinkedHashMap<>();
        for (Event event = next(); event.getEventId() != Event.ID.MappingEnd; event = next()) {
            if (!(event instanceof ScalarEvent key)) {
                throw new Malformed("a key must be a name; put quotes around a value that starts with { or [");
            }
            int keyLine = line;
            Yaml earlier = entries.putIfAbsent(key.getValue(), value(key.getValue(), next(), keyLine, depth + 1));
            if (earlier != null) {
                faults.error(
                        new Place(file, keyLine),
                        key.getValue() + " is given twice, first on line "
                                + earlier.place().line() + "; remove or rename one");
            }
        }
        Yaml merged = entries.remove("<<");
        if (merged != null) {
            merged.items().forEach(each -> each.entries().forEach(entry -> entries.putIfAbsent(entry.key(), entry)));
        }
        return entries;
    }
}
