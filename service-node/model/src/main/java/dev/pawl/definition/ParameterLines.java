package dev.pawl.definition;

import dev.pawl.expression.DateFormat;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A PowerCenter parameter file: {@code name=value} lines under headings that say where they hold. The narrowest
 * heading wins, and of two identical headings the first. A blank value or {@code <null>} leaves the name to the next
 * source. Folder, workflow and task names are matched exactly; parameter names in any letter case, and without their
 * dollar signs, so that {@code $$REGION} and {@code $InputFile1} set the parameters REGION and InputFile1.
 */
public final class ParameterLines {
    public static final int MAX_BYTES = 8 << 20;

    private static final String GLOBAL = "global";
    private static final Pattern HEADING = Pattern.compile("\\[([^]]*)]\\s*(?:[#;]|--|//).*|\\[(.*)]");
    private static final Pattern OPEN_HEADING = Pattern.compile("\\[[^]=]*");
    private static final Pattern STRAY = Pattern.compile("\\$+(\\w+).*");
    private static final Pattern MARKER = Pattern.compile("(?i)\\.(wf|wt|st):");
    private static final List<DateFormat> US_DATES = Stream.of("", " HH24:MI", " HH24:MI:SS", " HH24:MI:SS.NS")
            .map(time -> DateFormat.of("MM/DD/RR" + time))
            .toList();

    /** One line's value. The name has no dollar signs. */
    public record Entry(String name, String text, int line) {
        /**
         * The value as this type. Dates may be ISO 8601, or PowerCenter's MM/DD/YYYY with or without a time.
         *
         * @throws ExpressionException if it is not of that type
         */
        public Value as(ValueType type) {
            if (!type.isTime() || !text.matches("\\s*\\d{1,2}/\\d{1,2}/[\\d :.]*\\s*")) {
                return type.parse(text);
            }
            return US_DATES.stream()
                    .flatMap(format -> format.parse(text).stream())
                    .findFirst()
                    .map(time -> Value.of(time).to(type))
                    .orElseThrow(() ->
                            new ExpressionException("\"" + text + "\" is not a date; write MM/DD/YYYY or YYYY-MM-DD"));
        }
    }

    /**
     * A heading, or the top of the file, with the lines under it.
     *
     * @param closed false for a heading that lacks its bracket, and so holds for nothing
     * @param strays the lines that start as a parameter does, and have no {@code =}
     */
    record Section(String heading, int line, boolean closed, List<Entry> entries, List<Entry> strays) {}

    private final List<Section> sections = new ArrayList<>();
    private final Map<String, Section> byHeading = new HashMap<>();

    private ParameterLines() {}

    /**
     * Reads a file's bytes: UTF-8, or UTF-16 with a byte-order mark. Lines above the first heading hold everywhere.
     *
     * @throws IllegalArgumentException if it is too large or in another encoding; the message is for users
     */
    public static ParameterLines parse(byte[] bytes) {
        return parse(bytes, StandardCharsets.UTF_8);
    }

    /** The same, for a file that may also be in a code page. */
    public static ParameterLines parse(byte[] bytes, Charset codePage) {
        if (bytes.length > MAX_BYTES) {
            throw new IllegalArgumentException("it is larger than the limit of " + (MAX_BYTES >> 20) + " MiB");
        }
        ParameterLines file = new ParameterLines();
        Section section = file.begin("", 0, true);
        int number = 0;
        for (String line : TextFiles.decode(bytes, codePage).lines().toList()) {
            number++;
            String bare = line.strip();
            int equals = line.indexOf('=');
            Matcher heading = HEADING.matcher(bare);
            Matcher stray = STRAY.matcher(bare);
            if (heading.matches()) {
                section = file.begin(Objects.requireNonNullElse(heading.group(2), heading.group(1)), number, true);
            } else if (OPEN_HEADING.matcher(bare).matches()) {
                section = file.begin(bare, number, false);
            } else if (equals > 0 && !bare.startsWith("#") && !bare.startsWith(";")) {
                String name = line.substring(0, equals)
                        .strip()
                        .replaceFirst("^\\$+", "")
                        .replace(".$$", "_");
                String text = line.substring(equals + 1);
                if (!text.isBlank() && !text.strip().equalsIgnoreCase("<null>")) {
                    section.entries().add(new Entry(name, text, number));
                }
            } else if (stray.matches()) {
                section.strays().add(new Entry(stray.group(1), "", number));
            }
        }
        return file;
    }

    private Section begin(String heading, int line, boolean closed) {
        Section section = new Section(canonical(heading.strip()), line, closed, new ArrayList<>(), new ArrayList<>());
        sections.add(section);
        byHeading.putIfAbsent(section.heading(), section);
        return section;
    }

    List<Section> sections() {
        return sections;
    }

    /**
     * What holds for a whole run, by name in any letter case: from the workflow's heading, the service's and the global
     * one. It may name parameters of other workflows.
     */
    public Map<String, Entry> forWorkflow(String service, String folder, String workflow) {
        List<String> headings = new ArrayList<>(List.of(heading(folder, workflow)));
        headings.addAll(sharedHeadings(service));
        return merged(headings);
    }

    /**
     * What replaces the values of {@link #forWorkflow} for one task, by name in any letter case: from its own headings
     * and those of the worklets around it. Mostly empty.
     */
    public Map<String, Entry> forTask(String folder, String workflow, String taskPath) {
        return merged(headings(folder, workflow, taskPath));
    }

    /** Tells whether a heading holds for anything in a workflow with these tasks. */
    public static Predicate<String> holdsIn(String service, String folder, String workflow, List<String> taskPaths) {
        Set<String> own = new HashSet<>(sharedHeadings(service));
        own.add(heading(folder, workflow));
        taskPaths.forEach(path -> own.addAll(headings(folder, workflow, path)));
        return heading -> own.contains(canonical(heading.strip()));
    }

    static String heading(String folder, String workflow) {
        return folder + ".WF:" + workflow;
    }

    /** Those that hold for every run, narrowest first. */
    static List<String> sharedHeadings(String service) {
        return List.of(canonical("Service:" + service), GLOBAL, "");
    }

    /** Those that hold for a task and not for its whole run, narrowest first. */
    static Collection<String> headings(String folder, String workflow, String taskPath) {
        Deque<String> headings = new ArrayDeque<>();
        String scope = heading(folder, workflow);
        String before = "";
        for (String part : taskPath.split("\\.", -1)) {
            // Such a worklet holds the session under its own name again.
            if (part.equals(before)) {
                continue;
            }
            before = part;
            // An imported session with steps before or after it is a worklet, and takes a session's headings.
            List.of(part, folder + "." + part, scope + ".WT:" + part, scope + ".ST:" + part)
                    .forEach(headings::push);
            scope += ".WT:" + part;
        }
        return headings;
    }

    private Map<String, Entry> merged(Collection<String> narrowestFirst) {
        Map<String, Entry> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (String heading : narrowestFirst) {
            Section section = byHeading.get(heading);
            if (section != null) {
                section.entries().forEach(entry -> values.putIfAbsent(entry.name(), entry));
            }
        }
        return values;
    }

    private static String canonical(String heading) {
        String folded = Names.fold(heading);
        if (folded.equals(GLOBAL) || folded.startsWith("service:")) {
            return folded;
        }
        return MARKER.matcher(heading).replaceAll(marker -> marker.group().toUpperCase(Locale.ROOT));
    }
}
