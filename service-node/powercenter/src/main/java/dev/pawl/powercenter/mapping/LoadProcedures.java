package dev.pawl.powercenter.mapping;

import com.google.common.base.Strings;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The stored procedures that run once, before or after a session's load. */
public record LoadProcedures(MappingContext context) {
    private static final Pattern CALL =
            Pattern.compile("(?s)(?:(?i:exec(?:ute)?|call)\\s+)?([^\\s(]+)\\s*(?:\\((.*)\\))?;?");
    private static final Pattern ARGUMENT = Pattern.compile("\\s*(?:\"([^\"]*)\"|'([^']*)'|([^,]+?))\\s*(?:,|$)");

    public void surround(List<SessionDraft> drafts) {
        drafts.get(0).before().addAll(0, calls("pre"));
        drafts.get(drafts.size() - 1).after().addAll(calls("post"));
    }

    /** Those for sources come first. */
    private List<SessionDraft.Statements> calls(String when) {
        return context.graph().nodes().stream()
                .filter(node -> node.type().equals("Stored Procedure")
                        && node.settings().says("Stored Procedure Type", when))
                .sorted(Comparator.comparing(
                                (MappingInstance node) -> node.settings().says("Stored Procedure Type", "target"))
                        .thenComparing(node -> node.settings().number("Execution Order", 1)))
                .flatMap(node -> context.attempt(node.described(), () -> Stream.of(call(node)), Stream::empty))
                .toList();
    }

    /** In a call's text, an argument is a string unless it is a number. */
    private SessionDraft.Statements call(MappingInstance node) {
        String text = node.settings().get("Call Text");
        Matcher call = CALL.matcher(text.isEmpty() ? node.settings().get("Stored Procedure Name") : text);
        if (!call.matches()) {
            throw new Unconvertible("its call text is not a name with arguments in brackets");
        }
        String arguments = ARGUMENT.matcher(Strings.nullToEmpty(call.group(2)).strip())
                .results()
                .map(each -> each.group(3) != null && each.group(3).matches("-?\\d+(\\.\\d+)?|(?i:null)")
                        ? each.group(3)
                        : "'"
                                + Stream.of(each.group(1), each.group(2), each.group(3))
                                        .filter(Objects::nonNull)
                                        .findFirst()
                                        .orElseThrow()
                                        .replace("'", "''")
                                + "'")
                .collect(Collectors.joining(", "));
        Connections.Link link = context.connection(node);
        context.note(node.described()
                + " runs once with the load. If it commits by itself, a failure just after it runs it again");
        if (context.settings().says("On Stored Procedure error", "continue")) {
            context.note(
                    "an error in a procedure before or after the load fails the session, where PowerCenter went on");
        }
        return new SessionDraft.Statements(
                link.name(),
                List.of(context.names()
                        .within(node)
                        .databaseSql(
                                link.executes()
                                        ? "EXEC " + call.group(1) + " " + arguments
                                        : "CALL " + call.group(1) + "(" + arguments + ")",
                                link)));
    }
}
