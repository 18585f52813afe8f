package dev.pawl.powercenter.workflow;

import dev.pawl.expression.DateFormat;
import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.TaskInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.mapping.DollarNames;
import dev.pawl.powercenter.mapping.YamlTree;
import dev.pawl.powercenter.sql.Translator;
import dev.pawl.spi.rows.ValueType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The bodies of the tasks that are neither sessions nor worklets. */
final class SimpleTasks {
    private static final Pattern MAIL_CODE = Pattern.compile("%a<([^>]*)>|%([a-z])");
    private static final Pattern WINDOWS = Pattern.compile(
            "(?is)\"?[a-z]:[\\\\/].*|.*\\.(bat|cmd|exe|ps1|vbs)\\b.*|(del|erase|copy|xcopy|robocopy|move|ren"
                    + "|rename|md|rd|powershell|cmd|call|if\\s+(not\\s+)?exist)\\s.*|.*\\s\"?[a-z]:[\\\\/].*");

    private SimpleTasks() {}

    /**
     * @param expressions rewrites an expression for the list that the task is in
     * @param parentStart an expression for when that list began
     * @param events starts the names of the list's own events
     */
    static Map<String, Object> body(
            TaskInstance item,
            DollarNames names,
            BiFunction<String, Optional<ValueType>, String> expressions,
            String parentStart,
            String events) {
        Attributes settings = item.settings();
        return switch (item.type()) {
            case "Command" -> {
                Map<String, Object> tree =
                        command(item.element(), settings.is("Fail task if any command fails"), names);
                YamlTree.prepend(
                        tree, YamlTree.map("recovery", settings.says("Recovery Strategy", "restart") ? null : "fail"));
                yield tree;
            }
            case "Decision" ->
                YamlTree.map(
                        "decision",
                        Translator.isBlank(settings.get("Decision Name"))
                                ? "TRUE"
                                : expressions.apply(settings.get("Decision Name"), Optional.of(ValueType.BOOLEAN)));
            case "Assignment" -> {
                Map<String, Object> assignments = new LinkedHashMap<>();
                for (Element pair : item.element().ordered("VALUEPAIR", "EXECORDER")) {
                    if (assignments.put(
                                    names.declared(pair.name()).name(),
                                    expressions.apply(
                                            pair.get("VALUE"),
                                            Optional.of(
                                                    names.declared(pair.name()).type())))
                            != null) {
                        throw new Unconvertible("it assigns " + pair.name() + " twice");
                    }
                }
                yield assignments.isEmpty() ? YamlTree.map("decision", "TRUE") : YamlTree.map("assign", assignments);
            }
            case "Email" -> YamlTree.map("email", mail(settings, names, Map.of()));
            case "Timer" -> YamlTree.map("timer", timer(item, expressions, parentStart));
            case "Control" -> YamlTree.map("control", control(settings.get("Control Option")));
            case "Event Raise" -> YamlTree.map("raise", events + required(settings, "User Defined Event"));
            case "Event Wait" ->
                YamlTree.map(
                        "wait",
                        settings.get("Filewatch name").isEmpty()
                                ? YamlTree.map("event", events + required(settings, "User Defined Event"))
                                : YamlTree.map(
                                        "file",
                                        names.template(
                                                settings.get("Filewatch name").replace('\\', '/')),
                                        "delete",
                                        settings.is("Delete Filewatch File") ? true : null));
            default -> throw new Unconvertible("this kind of task has no translation");
        };
    }

    private static String required(Attributes settings, String name) {
        if (settings.get(name).isEmpty()) {
            throw new Unconvertible("it has no \"" + name + "\"");
        }
        return settings.get(name);
    }

    /** @param stops whether a command that fails ends the task; PowerCenter's default is to go on, and succeed */
    static Map<String, Object> command(Element task, boolean stops, DollarNames names) {
        List<String> commands = new ArrayList<>();
        boolean foreign = false;
        for (Element pair : task.ordered("VALUEPAIR", "EXECORDER")) {
            String command = names.command(pair.get("VALUE"));
            // Going on after it would hide for ever that it cannot run.
            boolean windows = WINDOWS.matcher(command).matches();
            if (windows) {
                names.workflow()
                        .notes()
                        .add(names.task()
                                + ": its command is for Windows, and fails the task until it is rewritten for sh");
            }
            foreign |= windows;
            boolean simple = !command.matches("(?s).*([;#\\n]|&$|\\b(exit|exec)\\b).*");
            commands.add(
                    command.isEmpty()
                            ? "true"
                            : stops || windows
                                    ? command
                                    : simple ? command + " || true" : "(\n" + command + "\n) || true");
        }
        return YamlTree.map(
                "fail-parent",
                foreign ? true : null,
                "command",
                commands.isEmpty() ? "true" : commands.size() == 1 ? commands.get(0) : commands);
    }

    /** @param codes what each per cent code stands for; only a session's mail has any but attachments */
    static Map<String, Object> mail(Attributes settings, DollarNames names, Map<Character, String> codes) {
        List<String> attachments = new ArrayList<>();
        UnaryOperator<String> text =
                written -> MAIL_CODE.matcher(names.template(written)).replaceAll(code -> {
                    if (code.group(1) != null) {
                        attachments.add(code.group(1).replace('\\', '/'));
                        return "";
                    }
                    return Matcher.quoteReplacement(
                            codes.getOrDefault(code.group(2).charAt(0), code.group()));
                });
        return YamlTree.map(
                "to", names.template(required(settings, "Email User Name")),
                "subject", YamlTree.unlessEmpty(text.apply(settings.get("Email Subject"))),
                "body",
                        YamlTree.unlessEmpty(text.apply(settings.get("Email Text"))
                                .replace("\r", "")
                                .replaceAll("\\n?\\\\n\\n?", "\n")),
                "attachments", attachments);
    }

    private static String control(String option) {
        Matcher words =
                Pattern.compile("(fail|stop|abort) +(me|parent|top).*").matcher(option.toLowerCase(Locale.ROOT));
        if (!words.matches()) {
            throw new Unconvertible("its option \"" + option + "\" is unknown");
        }
        return words.group(1) + "-" + words.group(2).replace("top", "workflow");
    }

    private static Map<String, Object> timer(
            TaskInstance item, BiFunction<String, Optional<ValueType>, String> expressions, String parentStart) {
        Element timer = item.element().first("TIMER");
        Element span = timer.first("RECURRING");
        long seconds = SchedulerSettings.span(span).toSeconds();
        return switch (timer.get("TIMERTYPE")) {
            case "START_RELATIVE_TO_PREVIOUSTASK" ->
                YamlTree.map("delay", SchedulerSettings.written(SchedulerSettings.span(span)));
            case "START_RELATIVE_TO_PARENT_WORKFLOW" ->
                YamlTree.map("until", "ADD_TO_DATE(" + parentStart + ", 'SS', " + seconds + ")");
            case "START_RELATIVE_TO_TOPLEVEL_WORKFLOW" ->
                YamlTree.map("until", "ADD_TO_DATE(WORKFLOWSTARTTIME, 'SS', " + seconds + ")");
            case "START_AT_ABSOLUTE_TIME" ->
                YamlTree.map("until", "TO_DATE('" + DateFormat.DEFAULT.format(SchedulerSettings.start(timer)) + "')");
            default ->
                YamlTree.map(
                        "until",
                        expressions.apply(
                                item.element().all("ATTRIBUTE").stream()
                                        .map(each -> each.get("VALUE"))
                                        .filter(value -> value.matches("\\$.+|(?i:WORKFLOWSTARTTIME|SYSDATE)"))
                                        .findFirst()
                                        .orElseThrow(() ->
                                                new Unconvertible("it says neither how long to wait nor until when")),
                                Optional.of(ValueType.TIMESTAMP)));
        };
    }
}
