package dev.pawl.powercenter.workflow;

import dev.pawl.definition.ParameterLines;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.Repository;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.mapping.YamlTree;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** A workflow's scheduler. It is written switched off, so that nothing runs in both products unasked. */
final class SchedulerSettings {
    private static final int MINUTES_IN_HOUR = 60;

    private SchedulerSettings() {}

    /** Empty for a workflow that runs on demand. */
    static Map<String, Object> of(Repository.Found workflow, Set<String> notes) {
        Element element = workflow.element();
        try {
            Element scheduler = element.is("REUSABLE_SCHEDULER")
                    ? workflow.origin()
                            .find("SCHEDULER", element.get("SCHEDULERNAME"))
                            .element()
                    : element.first("SCHEDULER");
            Element info = scheduler.first("SCHEDULEINFO");
            Map<String, Object> schedule = trigger(info);
            if (!schedule.isEmpty()) {
                notes.add("its schedule is switched off, and is in UTC because exports hold no zone; set zone,"
                        + " then use pawl schedule");
                schedule.putAll(YamlTree.map("zone", "UTC", "missed", "skip", "enabled", false));
            }
            if (info.first("ENDOPTIONS").get("ENDTYPE").startsWith("END")) {
                notes.add("its schedule had an end, and now runs until it is switched off");
            }
            return schedule;
        } catch (Unconvertible | ExpressionException e) {
            notes.add("its schedule is left out: " + e.getMessage());
            return Map.of();
        }
    }

    static Duration span(Element element) {
        return Duration.ofDays(element.number("DAYS"))
                .plusHours(element.number("HOURS"))
                .plusMinutes(element.number("MINUTES"))
                .plusSeconds(element.number("SECONDS"));
    }

    static String written(Duration span) {
        return span.toString().substring("PT".length()).toLowerCase(Locale.ROOT);
    }

    static LocalDateTime start(Element owner) {
        Element start = owner.first("STARTOPTIONS");
        return new ParameterLines.Entry("", start.get("STARTDATE") + " " + start.get("STARTTIME"), 0)
                .as(ValueType.TIMESTAMP)
                .asTime();
    }

    private static Map<String, Object> trigger(Element info) {
        Element options = info.first("SCHEDULEOPTIONS");
        if (info.get("SCHEDULETYPE").equals("CONTINUOUS")) {
            return YamlTree.map("continuous", true);
        }
        if (info.get("SCHEDULETYPE").equals("ONDEMAND") || !info.exists()) {
            return YamlTree.map();
        }
        return switch (options.get("SCHEDULETYPE")) {
            case "RECURRING" -> {
                Duration every = span(options.first("RECURRING"));
                yield every.equals(Duration.ofDays(1))
                        ? YamlTree.map(
                                "cron",
                                start(info).getMinute() + " " + start(info).getHour() + " * * *")
                        : YamlTree.map(
                                "every",
                                written(every),
                                "from",
                                Value.of(start(info)).text());
            }
            case "CUSTOM" ->
                YamlTree.map(
                        "cron",
                        clock(options.first("CUSTOM").first("DAILYFREQUENCY"), start(info)) + " "
                                + days(options.first("CUSTOM").first("REPEAT")));
            default -> throw new Unconvertible("it runs once, or when the service starts");
        };
    }

    /** Once a day at the start time, or from then until midnight. */
    private static String clock(Element frequency, LocalDateTime start) {
        long minutes = frequency.is("RUNONCE") ? 0 : span(frequency).toMinutes();
        if (minutes == 0) {
            return start.getMinute() + " " + start.getHour();
        }
        if (minutes % MINUTES_IN_HOUR == 0) {
            return start.getMinute() + " " + start.getHour() + "-23/" + minutes / MINUTES_IN_HOUR;
        }
        if (MINUTES_IN_HOUR % minutes != 0 || start.getMinute() >= minutes) {
            throw new Unconvertible("cron cannot repeat every " + minutes + " minutes from " + start.toLocalTime());
        }
        return start.getMinute() + "-59/" + minutes + " " + start.getHour() + "-23";
    }

    private static String days(Element repeat) {
        List<Element> filters = repeat.all("FILTER");
        if (repeat.number("INTERVAL") > 1
                || filters.stream().anyMatch(filter -> !filter.get("OCCURRENCE").isEmpty())) {
            throw new Unconvertible("cron cannot count weeks or months, or find a month's first or last weekday");
        }
        Function<String, String> listed = attribute -> filters.stream()
                .map(filter -> filter.get(attribute))
                .filter(value -> !value.isEmpty())
                .map(value -> value.replaceFirst("^([A-Z]{3}).*", "$1"))
                .reduce((a, b) -> a + "," + b)
                .orElse("*");
        return listed.apply("DAYOFMONTH") + " * " + listed.apply("DAY");
    }
}
