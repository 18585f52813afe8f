package dev.pawl.definition;

import dev.pawl.expression.Template;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Reads what a workflow has besides its tasks. */
final class WorkflowReader {
    private static final LocalDateTime FIRST_INTERVAL = LocalDateTime.of(2001, 1, 1, 0, 0);

    private WorkflowReader() {}

    static WorkflowDefinition read(String name, Yaml root, ReusableFiles worklets, SessionReader sessions) {
        return root.fields("a workflow", fields -> {
            fields.find("workflow");
            String description = fields.description();
            Declarations declarations = new Declarations();
            declarations.enter(fields, List.of());
            TaskList tasks = new TaskReader(worklets, declarations, sessions).read(fields.require("tasks"), "");
            return new WorkflowDefinition(
                    name,
                    description,
                    declarations.all(),
                    fields.section("recovery", WorkflowReader::recovery),
                    fields.find("schedule")
                            .map(value -> value.fields("a schedule", WorkflowReader::schedule))
                            .orElse(null),
                    fields.choice("concurrent", WorkflowDefinition.Concurrency.FALSE),
                    fields.find("priority").map(value -> value.integer(1, 10)).orElse(5),
                    fields.find("deadline").map(Yaml::positiveDuration).orElse(null),
                    fields.list("notify", value -> value.fields("notify", WorkflowReader::notification)),
                    fields.text("parameter-file"),
                    tasks,
                    tasks.atAllDepths().stream().anyMatch(task -> task.kind() == Body.Kind.FOR_EACH),
                    root.place());
        });
    }

    static MailTemplate mail(Yaml value) {
        return value.fields("an email", fields -> {
            Yaml to = fields.require("to");
            if (to.items().isEmpty()) {
                to.error("to needs an address");
            }
            for (String address : to.texts()) {
                if (!address.contains("@") && !address.contains("$")) {
                    to.error("\"" + address + "\" is no mail address; write it like ops@example.com");
                }
            }
            return new MailTemplate(
                    to.items().stream().map(Yaml::template).toList(),
                    new Template(fields.find("subject").map(Yaml::textOrEmpty).orElse("")),
                    new Template(fields.find("body").map(Yaml::textOrEmpty).orElse("")),
                    fields.list("attachments", Yaml::template));
        });
    }

    private static WorkflowDefinition.Recovery recovery(Fields fields) {
        return new WorkflowDefinition.Recovery(
                fields.flag("ha", true),
                fields.flag("auto-recover", true),
                fields.find("max-attempts")
                        .map(value -> value.integer(0, 10_000))
                        .orElse(5),
                fields.flag("suspend-on-error", false),
                fields.find("suspension-email").map(WorkflowReader::mail).orElse(null),
                chosen(fields, "suspended-on-failover", "terminate", "keep"),
                chosen(fields, "on-start", "new", "recover"));
    }

    private static boolean chosen(Fields fields, String key, String usual, String other) {
        return fields.find(key)
                .filter(value -> value.oneOf(List.of(usual, other)).equals(other))
                .isPresent();
    }

    private static Notification notification(Fields fields) {
        List<Notification.Event> on = fields.list("on", value -> value.choice(Notification.Event.class));
        MailTemplate mail = fields.find("email").map(WorkflowReader::mail).orElse(null);
        Notification.Webhook webhook = fields.find("webhook")
                .map(value -> value.fields("a webhook", WorkflowReader::webhook))
                .orElse(null);
        if (mail == null && webhook == null) {
            fields.oneOf("email", "webhook");
        }
        return new Notification(
                Collections.unmodifiableSet(
                        on.isEmpty() ? EnumSet.allOf(Notification.Event.class) : EnumSet.copyOf(on)),
                mail,
                webhook);
    }

    private static Notification.Webhook webhook(Fields fields) {
        Yaml address = fields.oneOf("url", "url-env");
        if (address.key().equals("url-env")) {
            return new Notification.Webhook(null, address.text());
        }
        if (!address.text().matches("https?://[^\\s/@]+(/\\S*)?")) {
            address.error("url must start with http:// or https://, and hold no login; put a secret one in url-env");
        }
        return new Notification.Webhook(address.text(), null);
    }

    private static Schedule schedule(Fields fields) {
        Yaml when = fields.oneOf("cron", "every", "continuous");
        ZoneId zone = fields.find("zone").map(WorkflowReader::zone).orElse(ZoneId.of("UTC"));
        Optional<Yaml> from = fields.find("from");
        if (from.isPresent() && !when.key().equals("every")) {
            from.get().error("from goes with every");
        }
        Schedule.Trigger trigger = switch (when.key()) {
            case "cron" -> cron(when, zone);
            case "every" -> {
                if (when.positiveDuration().toSeconds() < 1) {
                    when.error("every must be 1s or longer");
                }
                Value first =
                        from.map(value -> time(value, ValueType.TIMESTAMP)).orElse(Value.of(FIRST_INTERVAL));
                yield new Schedule.Every(
                        when.positiveDuration(), first.asMoment(zone).toInstant());
            }
            default -> {
                if (!when.flag()) {
                    when.error("continuous can only be true; switch a schedule off with enabled: false");
                }
                yield new Schedule.Continuous();
            }
        };
        return new Schedule(
                trigger,
                zone,
                Set.copyOf(fields.list(
                        "holidays",
                        value -> time(value, ValueType.DATE).asTime().toLocalDate())),
                fields.flag("enabled", true),
                fields.choice("missed", Schedule.Missed.ONCE));
    }

    private static Value time(Yaml value, ValueType type) {
        value.text();
        Value time = value.value(type);
        return time.isNull() ? Value.of(FIRST_INTERVAL) : time;
    }

    private static Schedule.Trigger cron(Yaml line, ZoneId zone) {
        try {
            Schedule.Cron cron = new Schedule.Cron(line.text());
            if (cron.next(FIRST_INTERVAL.toInstant(ZoneOffset.UTC), zone).isEmpty()) {
                line.error("cron: no month has that day, so this never fires");
            }
            return cron;
        } catch (IllegalArgumentException e) {
            line.error(
                    "cron takes minute, hour, day, month and weekday, as in \"30 2 * * MON-FRI\": " + e.getMessage());
            return new Schedule.Continuous();
        }
    }

    private static ZoneId zone(Yaml name) {
        try {
            return ZoneId.of(name.text());
        } catch (DateTimeException e) {
            name.unknown(
                    "there is no time zone " + name.text() + " (they are named like Europe/Berlin)",
                    name.text(),
                    new TreeSet<>(ZoneId.getAvailableZoneIds()));
            return ZoneOffset.UTC;
        }
    }
}
