package dev.pawl.definition;

import dev.pawl.definition.ParameterLines.Entry;
import dev.pawl.definition.ParameterLines.Section;
import dev.pawl.expression.Spelling;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Finds the lines of a parameter file that were meant for a workflow and do nothing for it. A file serves many
 * workflows, so a line outside this one's headings counts only if it nearly names something that is left unset.
 */
public final class UnusedLines {
    private static final int MOST_WARNINGS = 20;
    /** Lines outside the workflow's headings that are compared with its names, which takes time. */
    private static final int MOST_COMPARED = 1000;

    private final String fileName;
    private final ParameterLines file;
    private final WorkflowDefinition workflow;
    private final String ownHeading;
    private final Set<String> own = new HashSet<>();
    private final List<DefinitionFault> found = new ArrayList<>();

    public UnusedLines(String fileName, ParameterLines file, String folder, WorkflowDefinition workflow) {
        this.fileName = fileName;
        this.file = file;
        this.workflow = workflow;
        this.ownHeading = ParameterLines.heading(folder, workflow.name());
        own.add(ownHeading);
        workflow.allTasks().forEach(task -> own.addAll(ParameterLines.headings(folder, workflow.name(), task.path())));
    }

    /**
     * One for each such line, in their order, up to {@value #MOST_WARNINGS}.
     *
     * @param deployed whether there is a workflow of this FOLDER/NAME
     */
    public List<String> warnings(String service, Predicate<String> deployed) {
        List<String> shared = ParameterLines.sharedHeadings(service);
        Map<String, Section> used = new HashMap<>();
        List<Section> others = new ArrayList<>();
        for (Section section : file.sections()) {
            String heading = section.heading();
            if (section.line() > 0 && !section.closed()) {
                warn(section.line(), "this heading lacks its ], so the lines under it are not used");
            } else if (own.contains(heading) || shared.contains(heading)) {
                Section first = used.putIfAbsent(heading, section);
                if (first == null) {
                    checkLines(section);
                } else if (own.contains(heading) || setsSomething(section)) {
                    warn(section.line(), "this heading repeats line " + first.line() + ", and only the first is used");
                }
            } else {
                others.add(section);
            }
        }
        checkSharedNames(List.copyOf(used.values()));
        boolean addressed = used.containsKey(ownHeading);
        others.stream().limit(MOST_COMPARED).forEach(section -> checkHeading(section, addressed, deployed));
        found.sort(Comparator.comparingInt(DefinitionFault::line));
        return found.stream()
                .map(fault -> fault.file() + ":" + fault.line() + ": " + fault.message())
                .toList();
    }

    private void checkLines(Section section) {
        boolean mine = own.contains(section.heading());
        Map<String, Entry> seen = new HashMap<>();
        for (Entry entry : section.entries()) {
            Entry first = seen.putIfAbsent(Names.fold(entry.name()), entry);
            if (isDeclared(entry) && first != null && !first.text().equals(entry.text())) {
                warn(entry.line(), entry.name() + " is also set on line " + first.line() + ", which is the one used");
            } else if (!isDeclared(entry) && mine && found.size() < MOST_WARNINGS) {
                warnOfName(
                        entry, Spelling.hint(entry.name(), workflow.declared().keySet()));
            }
        }
        for (Entry stray : section.strays()) {
            if (mine || isDeclared(stray)) {
                warn(stray.line(), "this line has no =, so it does not set " + stray.name());
            }
        }
    }

    private void checkSharedNames(List<Section> used) {
        Set<String> unset = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        unset.addAll(workflow.declared().keySet());
        used.forEach(section -> section.entries().forEach(entry -> unset.remove(entry.name())));
        used.stream()
                .filter(section -> !own.contains(section.heading()))
                .sorted(Comparator.comparingInt(Section::line))
                .flatMap(section -> section.entries().stream())
                .filter(entry -> !isDeclared(entry))
                .limit(MOST_COMPARED)
                .forEach(entry -> near(entry.name(), unset).ifPresent(hint -> warnOfName(entry, hint)));
    }

    /** @param addressed whether the file has the workflow's own heading too */
    private void checkHeading(Section section, boolean addressed, Predicate<String> deployed) {
        String heading = section.heading();
        String unused = "the lines under [" + heading + "] are not used";
        String head = heading.replaceFirst("\\.(WT|ST):.*", "");
        if (head.equals(ownHeading) && found.size() < MOST_WARNINGS) {
            String last = heading.substring(heading.lastIndexOf(':') + 1);
            List<String> tasks = own.stream()
                    .filter(each -> each.startsWith(ownHeading + ".") && each.contains(kindOf(heading)))
                    .sorted()
                    .toList();
            List<String> namesakes =
                    tasks.stream().filter(each -> each.endsWith(":" + last)).toList();
            String hint = near(heading, tasks)
                    .or(() -> namesakes.stream().findFirst().map(each -> "; did you mean " + each + "?"))
                    .orElse("");
            warn(section.line(), unused + ", since " + workflow.name() + " has no such task" + hint);
        } else if (heading.contains(".nd:") && setsSomething(section)) {
            warn(section.line(), unused + ", since a run's values are the same on every node");
        } else if (!deployed.test(head.replace(".WF:", "/"))
                && (head.equalsIgnoreCase(ownHeading) || (!addressed && resemblesOwn(head)))) {
            warn(section.line(), unused + "; this workflow's heading is [" + ownHeading + "]");
        }
    }

    private static String kindOf(String heading) {
        return heading.contains(".ST:") ? ".ST:" : ".WT:";
    }

    /** This workflow in another folder or in none, or a slip of the pen. */
    private boolean resemblesOwn(String head) {
        return Names.fold(head).replaceFirst(".*[.:/]", "").equals(Names.fold(workflow.name()))
                || near(head, List.of(ownHeading)).isPresent();
    }

    private static Optional<String> near(String unknown, Collection<String> known) {
        return Optional.of(Spelling.hint(unknown, known)).filter(hint -> hint.endsWith("?"));
    }

    private boolean setsSomething(Section section) {
        return section.entries().stream().anyMatch(this::isDeclared);
    }

    private boolean isDeclared(Entry entry) {
        return workflow.variable(entry.name()).isPresent();
    }

    private void warnOfName(Entry entry, String hint) {
        warn(
                entry.line(),
                entry.name() + " is not used, since " + workflow.name() + " has no such parameter or variable" + hint);
    }

    private void warn(int line, String message) {
        if (found.size() < MOST_WARNINGS) {
            found.add(new DefinitionFault(fileName, line, message, true));
        }
    }
}
