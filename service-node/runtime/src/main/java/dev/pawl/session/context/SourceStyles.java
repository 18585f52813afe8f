package dev.pawl.session.context;

import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.wire.SpooledColumn;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Text that reaches a typed column is still spelled as in its own source, so it is read that way.
 *
 * @param origins for each column, the sources that its text may come from; none if it is not text. A name that is no
 *     source's stands for text that the SQL made.
 */
public record SourceStyles(SessionContext context, Session session, List<Set<String>> origins) implements ColumnStyles {
    /** Of rows that were spooled. Where a spool names no origins for a text, it may be any source's. */
    public static SourceStyles of(SessionContext context, Session session, List<SpooledColumn> columns) {
        Set<String> all = session.sources().stream().map(Source::name).collect(Collectors.toSet());
        return new SourceStyles(
                context,
                session,
                columns.stream()
                        .map(column ->
                                DataType.parse(column.getType()).orElseThrow().kind() != DataType.Kind.TEXT
                                        ? Set.<String>of()
                                        : column.getOriginsCount() == 0 ? all : Set.copyOf(column.getOriginsList()))
                        .toList());
    }

    @Override
    public ZoneId zone() {
        return context.zone();
    }

    @Override
    public TextStyle of(int position, Field wanted) {
        Map<String, String> spellings = new LinkedHashMap<>();
        TextStyle style = TextStyle.in(zone());
        for (String origin : new TreeSet<>(position < 0 ? Set.of() : origins.get(position))) {
            style = styleOf(origin);
            spellings.putIfAbsent(spelling(style, wanted), isSource(origin) ? "source " + origin : "the SQL");
        }
        if (spellings.size() > 1) {
            throw new SessionException(("%s is to become %s, but its text may come from %s, which spell such values"
                            + " differently; give the column its type in each source's columns")
                    .formatted(wanted.name(), wanted.type(), String.join(" or ", spellings.values())));
        }
        return style;
    }

    /** Whether values of the type are spelled otherwise in this style than plainly. */
    public static boolean bearsOn(TextStyle style, DataType type) {
        Field wanted = new Field("", type);
        return !spelling(style, wanted).equals(spelling(TextStyle.PLAIN, wanted));
    }

    private boolean isSource(String origin) {
        return session.sources().stream().anyMatch(source -> source.name().equalsIgnoreCase(origin));
    }

    private TextStyle styleOf(String origin) {
        return session.sources(Source.File.class).stream()
                .filter(source -> source.name().equalsIgnoreCase(origin))
                .map(source -> context.style(source.layout()))
                .findFirst()
                .orElse(TextStyle.in(zone()));
    }

    /** The part of a style that bears on the wanted type. */
    private static String spelling(TextStyle style, Field wanted) {
        return switch (wanted.type().kind()) {
            case INTEGER, DECIMAL, REAL, DOUBLE -> style.decimalSeparator() + style.thousandsSeparator();
            case DATE, TIMESTAMP, TIMESTAMPTZ -> String.valueOf(style.dates());
            case BOOLEAN, TIME, TEXT, BINARY -> "";
        };
    }
}
