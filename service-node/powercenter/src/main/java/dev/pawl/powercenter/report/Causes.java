package dev.pawl.powercenter.report;

import com.google.common.base.Ascii;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The page that opens a report: why workflows were not converted, the cause that blocks most first. */
final class Causes {
    private static final int MOST_SHOWN = 25;
    private static final int WIDTH = 160;
    /** What tells two cases of one cause apart: the task, the instance and the port, and any other name. */
    private static final Pattern PLACE = Pattern.compile(
            "^[^ :]+: |(?<=[a-zL]) [^ :]+(?:, port [^:]+)?(?=: )(?<!SQL does not bind|the session|a link to it)");

    private static final Pattern NAME =
            Pattern.compile("(?<=hold no \\w{1,9} | the folder | no task )[^ ;]+|(?<!limit of \\d{0,9})[^"
                    + " ,;:(]*(?:[_$\\d]|[a-z][A-Z](?<!PowerC|PowerE))[^ ,;:)]*");

    private Causes() {}

    static String of(String reason) {
        return Ascii.truncate(NAME.matcher(PLACE.matcher(reason).replaceAll("")).replaceAll("..."), WIDTH, "...");
    }

    /** Each cause, with the workflows that it blocks. */
    static List<Report.Cause> ranked(List<Report.Workflow> workflows) {
        Map<String, Set<String>> blocked = new TreeMap<>();
        workflows.forEach(workflow -> workflow.reasons()
                .forEach(reason -> blocked.computeIfAbsent(of(reason), none -> new LinkedHashSet<>())
                        .add(workflow.file())));
        return blocked.entrySet().stream()
                .map(each -> new Report.Cause(each.getKey(), List.copyOf(each.getValue())))
                .sorted(Comparator.comparing(cause -> -cause.workflows().size()))
                .toList();
    }

    static String page(List<Report.Cause> causes) {
        StringBuilder page = new StringBuilder(causes.isEmpty() ? "" : "\nWorkflows  Cause\n");
        causes.stream()
                .limit(MOST_SHOWN)
                .forEach(cause ->
                        page.append("%9d  %s\n".formatted(cause.workflows().size(), cause.cause())));
        return page + (causes.size() > MOST_SHOWN ? "           and " + (causes.size() - MOST_SHOWN) + " more\n" : "");
    }
}
