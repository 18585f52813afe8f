package dev.pawl.definition;

import dev.pawl.expression.Expression;
import dev.pawl.expression.Template;
import dev.pawl.spi.Given;
import dev.pawl.spi.Place;
import dev.pawl.spi.Sql;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A value in a YAML file, with its key and place. Asked for a form that it does not have, it reports the fault and
 * gives something harmless, so that reading goes on and finds every fault.
 */
final class Yaml implements Given {
    private static final Pattern DURATION_PART = Pattern.compile("\\G\\s*(\\d{1,9})\\s*(ms|s|m|h|d)");
    private static final Duration MAX_DURATION = Duration.ofDays(3_660);
    private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_#@-]{0,199}");

    private final String key;
    private final Place place;
    private final Faults faults;
    private final @Nullable String text;
    private final boolean plain;
    private final @Nullable List<Yaml> items;
    private final @Nullable Map<String, Yaml> entries;

    private Yaml(
            String key,
            Place place,
            Faults faults,
            @Nullable String text,
            boolean plain,
            @Nullable List<Yaml> items,
            @Nullable Map<String, Yaml> entries) {
        this.key = key;
        this.place = place;
        this.faults = faults;
        this.text = text;
        this.plain = plain;
        this.items = items;
        this.entries = entries;
    }

    static Yaml scalar(String key, Place place, Faults faults, String text, boolean plain) {
        return new Yaml(key, place, faults, text, plain, null, null);
    }

    static Yaml list(String key, Place place, Faults faults, List<Yaml> items) {
        return new Yaml(key, place, faults, null, false, items, null);
    }

    static Yaml map(String key, Place place, Faults faults, Map<String, Yaml> entries) {
        return new Yaml(key, place, faults, null, false, null, entries);
    }

    /** For a fault that belongs to another line. */
    Yaml at(Place other) {
        return new Yaml(key, other, faults, text, plain, items, entries);
    }

    Yaml named(String name) {
        return new Yaml(name, place, faults, text, plain, items, entries);
    }

    /** A map in its place. */
    Yaml holding(Map<String, Yaml> others) {
        return map(key, place, faults, others);
    }

    /** The key that it stands under; for an item, the list's. */
    String key() {
        return key;
    }

    Place place() {
        return place;
    }

    /** What reading it once takes of a {@link Budget}. */
    long cost() {
        Collection<Yaml> inside = entries != null ? entries.values() : items != null ? items : List.of();
        return Budget.costOf(text == null ? key : text)
                + inside.stream().mapToLong(Yaml::cost).sum();
    }

    boolean isList() {
        return items != null;
    }

    /** A single value without quotes. */
    boolean isPlain() {
        return plain;
    }

    boolean isMap() {
        return entries != null;
    }

    boolean isNull() {
        return plain && ("".equals(text) || "~".equals(text) || "null".equals(text));
    }

    @Override
    public void error(String message) {
        faults.error(place, message);
    }

    void unknown(String message, String name, Collection<String> known) {
        faults.unknown(place, message, name, known);
    }

    /** A list's items. Anything else is a list of one, so users may leave the brackets out. */
    List<Yaml> items() {
        return items != null ? items : isNull() ? List.of() : List.of(this);
    }

    List<String> texts() {
        return items().stream().map(Yaml::text).toList();
    }

    /** A map whose keys are the user's own names. */
    Collection<Yaml> entries() {
        if (entries == null) {
            if (!isNull()) {
                error(key + " must be a map, with a line of the form 'name: ...' for each entry");
            }
            return List.of();
        }
        return entries.values();
    }

    /**
     * A map whose keys are fixed. Those that the reader did not ask for are reported as unknown.
     *
     * @param what its name in messages, such as "a timer"
     */
    <T> T fields(String what, Function<Fields, T> reader) {
        boolean malformed = entries == null && !isNull();
        if (malformed) {
            error(what + " is written as keys and values, like {key: value}");
        }
        Fields fields = new Fields(what, this, entries == null ? Map.of() : entries, malformed);
        T result = reader.apply(fields);
        fields.finish();
        return result;
    }

    /** Stands in for a value that is missing. That is the fault, so it reports none of its own. */
    Yaml missing(String name) {
        return scalar(name, place, new Faults(), "", true);
    }

    @Override
    public String textOrEmpty() {
        if (text == null) {
            error(key + " must be a single value; put quotes around text that holds ': ' or starts with [ or {");
            return "";
        }
        return text;
    }

    @Override
    public String text() {
        if (text != null && text.isEmpty()) {
            error(key + " has no value");
        }
        return textOrEmpty();
    }

    /** Checks the name of a task, a workflow or the like, which may stand in a path or a file's name. */
    String name(String name) {
        if (!name.isEmpty() ? !NAME.matcher(name).matches() : key.isEmpty()) {
            error("\"" + name + "\" cannot be a name; use up to 200 letters, digits, _ and -");
        }
        return name;
    }

    @Override
    public boolean flag() {
        return switch (Names.fold(textOrEmpty())) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> {
                error(key + " must be true or false");
                yield false;
            }
        };
    }

    long number(long least, long most) {
        String digits = textOrEmpty().replace("_", "");
        if (digits.matches("-?\\d{1,18}") && Long.parseLong(digits) >= least && Long.parseLong(digits) <= most) {
            return Long.parseLong(digits);
        }
        error(key + " must be a whole number, "
                + (most == Long.MAX_VALUE ? least + " or more" : "from " + least + " to " + most));
        return least;
    }

    @Override
    public int integer(int least, int most) {
        return (int) number(least, most);
    }

    Duration duration() {
        String written = textOrEmpty().strip();
        Matcher part = DURATION_PART.matcher(written);
        Duration sum = Duration.ZERO;
        int end = 0;
        while (sum.compareTo(MAX_DURATION) <= 0 && part.find()) {
            sum = sum.plus(
                    Long.parseLong(part.group(1)),
                    switch (part.group(2)) {
                        case "ms" -> ChronoUnit.MILLIS;
                        case "s" -> ChronoUnit.SECONDS;
                        case "m" -> ChronoUnit.MINUTES;
                        case "h" -> ChronoUnit.HOURS;
                        default -> ChronoUnit.DAYS;
                    });
            end = part.end();
        }
        if (!written.equals("0") && (end == 0 || end < written.length() || sum.compareTo(MAX_DURATION) > 0)) {
            error(key + " must be a time of up to ten years with its unit, such as 500ms, 30s, 10m, 1h30m or 2d");
            return Duration.ofMinutes(1);
        }
        return sum;
    }

    Duration positiveDuration() {
        Duration duration = duration();
        if (duration.isZero()) {
            error(key + " must be longer than zero; leave it out for none");
            return Duration.ofMinutes(1);
        }
        return duration;
    }

    @Override
    public String oneOf(List<String> words) {
        String word = Names.fold(textOrEmpty());
        Optional<String> meant =
                words.stream().filter(each -> Names.fold(each).equals(word)).findFirst();
        if (meant.isEmpty()) {
            unknown(key + " cannot be \"" + word + "\"", word, words);
        }
        return meant.orElse(words.get(0));
    }

    <E extends Enum<E>> E choice(Class<E> type) {
        List<String> words =
                Arrays.stream(type.getEnumConstants()).map(Names::key).toList();
        return type.getEnumConstants()[words.indexOf(oneOf(words))];
    }

    @Override
    public Map<String, String> settings() {
        Map<String, String> settings = new LinkedHashMap<>();
        for (Yaml entry : entries()) {
            StoredPasswords.refuseIn(entry);
            settings.put(entry.key(), entry.textOrEmpty());
        }
        return Collections.unmodifiableMap(settings);
    }

    Template template() {
        return new Template(text());
    }

    Sql sql() {
        return new Sql(text().strip(), place);
    }

    Expression expression() {
        try {
            return Expression.parse(text == null ? textOrEmpty() + "NULL" : text);
        } catch (ExpressionException e) {
            boolean cut = plain && text != null && text.contains("(") && !text.contains(")");
            error(key + ": " + e.getMessage() + (cut ? " Inside { }, put quotes around a value with a comma" : ""));
            return Expression.parse("NULL");
        }
    }

    Value value(ValueType type) {
        try {
            return type.parse(isNull() ? null : textOrEmpty());
        } catch (ExpressionException e) {
            error(key + ": " + e.getMessage());
            return type.initial();
        }
    }
}
