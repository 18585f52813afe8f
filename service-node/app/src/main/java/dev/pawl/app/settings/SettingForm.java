package dev.pawl.app.settings;

import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How a setting's value is written.
 *
 * @param expected completes "must be ..."
 * @param reader gives nothing for text that is not of this form
 */
public record SettingForm<T>(String expected, Function<String, Optional<T>> reader) {
    private static final Pattern AMOUNT = Pattern.compile("(\\d{1,9}) ?([a-z]*)");
    private static final Map<String, Long> MILLIS =
            Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
    private static final Map<String, Long> BYTES =
            Map.of("m", 1L << 20, "mb", 1L << 20, "mib", 1L << 20, "g", 1L << 30, "gb", 1L << 30, "gib", 1L << 30);

    static final SettingForm<String> TEXT = new SettingForm<>("text", Optional::of);
    public static final SettingForm<String> NAME =
            matching("[\\w.-]{1,63}", "a name of letters, digits, dots, dashes and underscores");
    static final SettingForm<String> HOST =
            matching("[\\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", "a host name or an IP address, with no port");
    static final SettingForm<Path> PATH = new SettingForm<>("a path", text -> Optional.of(Path.of(text)));
    static final SettingForm<Integer> PORT = number(1, 65_535);
    static final SettingForm<ZoneId> ZONE = new SettingForm<>(
            "a time zone such as Europe/Berlin or UTC",
            text -> Optional.of(text)
                    .filter(ZoneId.getAvailableZoneIds()::contains)
                    .map(ZoneId::of));
    static final SettingForm<Boolean> FLAG = oneOf("true", "false").map(Boolean::valueOf);
    static final SettingForm<List<String>> LIST = new SettingForm<>(
            "a list",
            text -> Optional.of(Arrays.stream(text.split(","))
                    .map(String::strip)
                    .filter(item -> !item.isEmpty())
                    .toList()));

    static SettingForm<String> matching(String pattern, String expected) {
        return new SettingForm<>(expected, text -> Optional.of(text).filter(value -> value.matches(pattern)));
    }

    /** A value may have commas in it. */
    static SettingForm<Map<String, String>> pairs(String key, String example) {
        return new SettingForm<>("a map, or pairs like " + example + " with commas between them", text -> {
            List<String[]> pairs = Stream.of(text.split(",(?=\\s*[$\\w.-]+\\s*=)"))
                    .filter(pair -> !pair.isBlank())
                    .map(pair -> pair.strip().replaceFirst("^\\$", "").split("\\s*=\\s*", 2))
                    .toList();
            return Optional.of(pairs)
                    .filter(all -> all.stream()
                            .allMatch(pair -> pair.length == 2 && pair[0].matches(key) && !pair[1].isEmpty()))
                    .map(all -> all.stream()
                            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1], (first, second) -> second)));
        });
    }

    static SettingForm<String> oneOf(String... words) {
        return new SettingForm<>(
                "one of " + String.join(", ", words),
                text -> Optional.of(text.toLowerCase(Locale.ROOT)).filter(List.of(words)::contains));
    }

    /** A constant as settings spell it: LOAD_AWARE is load-aware. */
    static <E extends Enum<E>> SettingForm<E> choice(Class<E> type) {
        String[] words = Arrays.stream(type.getEnumConstants())
                .map(constant -> constant.name().toLowerCase(Locale.ROOT).replace('_', '-'))
                .toArray(String[]::new);
        return oneOf(words).map(word -> type.getEnumConstants()[List.of(words).indexOf(word)]);
    }

    static SettingForm<Integer> number(int least, int most) {
        return amount(Map.of("", 1L), least, most, "a whole number from " + least + " to " + most)
                .map(Long::intValue);
    }

    static SettingForm<Duration> duration(String least, String most) {
        String expected = "a time from " + least + " to " + most + ", with its unit: ms, s, m, h or d";
        return amount(
                        MILLIS,
                        scaled(least, MILLIS).orElseThrow(),
                        scaled(most, MILLIS).orElseThrow(),
                        expected)
                .map(Duration::ofMillis);
    }

    static SettingForm<Long> bytes(String least) {
        return amount(
                BYTES,
                scaled(least, BYTES).orElseThrow(),
                Long.MAX_VALUE,
                "a size of at least " + least + ", in MiB or GiB");
    }

    <R> SettingForm<R> map(Function<T, R> conversion) {
        return new SettingForm<>(expected, text -> reader.apply(text).map(conversion));
    }

    private static SettingForm<Long> amount(Map<String, Long> units, long least, long most, String expected) {
        return new SettingForm<>(
                expected, text -> scaled(text, units).filter(value -> value >= least && value <= most));
    }

    private static Optional<Long> scaled(String text, Map<String, Long> units) {
        Matcher amount = AMOUNT.matcher(text.toLowerCase(Locale.ROOT));
        return amount.matches()
                ? Optional.ofNullable(units.get(amount.group(2))).map(unit -> unit * Long.parseLong(amount.group(1)))
                : Optional.empty();
    }
}
