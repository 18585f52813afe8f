package dev.pawl.definition;

import dev.pawl.expression.Spelling;
import dev.pawl.spi.Place;
import dev.pawl.spi.Sql;
import dev.pawl.spi.rows.ValueType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds what is wrong with a workflow that could be read: cycles, unknown names, wrong types and unsafe recovery. */
final class Validator {
    private static final int MAX_CYCLE_SHOWN = 12;

    private final Folder folder;
    private final WorkflowDefinition workflow;
    private final Faults faults;
    private final Set<String> raised = new TreeSet<>();

    Validator(Folder folder, WorkflowDefinition workflow, Faults faults) {
        this.folder = folder;
        this.workflow = workflow;
        this.faults = faults;
    }

    void validate() {
        workflow.allTasks().stream()
                .flatMap(task -> task.body(Body.Raise.class).stream())
                .forEach(raise -> raised.add(raise.event()));
        DeclaredNames names = new DeclaredNames(workflow, "", faults);
        workflow.mails().stream()
                .flatMap(mail -> mail.templates().stream())
                .forEach(text -> names.check(text, workflow.place()));
        if (workflow.recovery().suspensionEmail() != null
                && !workflow.recovery().suspendOnError()) {
            faults.warning(workflow.place(), "suspension-email is never sent unless suspend-on-error is true");
        }
        Schedule schedule = workflow.schedule();
        if (schedule != null && schedule.enabled() && workflow.parameterFile() == null) {
            workflow.parameters().stream()
                    .filter(each -> each.defaultValue() == null)
                    .forEach(each -> faults.warning(
                            each.place(),
                            "a scheduled start has no value for " + each.name()
                                    + "; give it a default, or name a parameter-file"));
        }
        list(workflow.tasks(), null);
        new ReuseValidator(workflow, faults).validate();
        new Races(workflow).validate(workflow, faults);
    }

    /** @param unit the innermost recovery unit around the list */
    private void list(TaskList list, @Nullable TaskDefinition unit) {
        cycles(list);
        for (TaskDefinition task : list.all()) {
            DeclaredNames names = new DeclaredNames(workflow, task.path(), faults);
            for (Link link : task.after()) {
                if (link.when() != null) {
                    names.check(link.when(), ValueType.BOOLEAN, "when", link.place());
                }
            }
            joins(task);
            if (task.pool() != null
                    && task.body().children().isEmpty()
                    && !Set.of(Body.Kind.COMMAND, Body.Kind.SESSION, Body.Kind.CALL)
                            .contains(task.kind())) {
                faults.error(task.place(), "a " + task.body().key() + " task takes no place in a pool; remove pool");
            }
            task.body().templates().forEach(text -> names.check(text, task.place()));
            task.body().accept(new BodyCheck(task, names));
            if (task.executeOnce() && unit != null) {
                faults.warning(
                        task.place(),
                        task.name() + " is execute-once inside the recovery unit " + unit.name()
                                + ", so a recovery runs the unit again without it; move it out, or drop one of"
                                + " the two");
            }
            boolean isUnit = task.body() instanceof Body.Worklet worklet && worklet.recoveryUnit();
            task.body().children().forEach(inner -> list(inner, isUnit ? task : unit));
        }
    }

    private void joins(TaskDefinition task) {
        Map<String, Link.Outcome> wanted = new HashMap<>();
        for (Link link : task.join() == TaskDefinition.Join.ALL ? task.after() : List.<Link>of()) {
            if (link.status() != Link.Outcome.ANY
                    && wanted.computeIfAbsent(link.from(), from -> link.status()) != link.status()) {
                faults.error(
                        link.place(),
                        task.name() + " waits for " + link.from()
                                + " both to succeed and to fail; use status: any, or join: any");
            }
        }
    }

    /** The shell would read $$NAME as its own process id followed by NAME, and carry on. */
    private void pasted(String command, String path, Place place) {
        Matcher name = Sql.VARIABLE.matcher(command);
        while (name.find()) {
            workflow.variable(path, name.group(1))
                    .ifPresent(variable -> faults.error(
                            place,
                            "values reach a command through its environment; write \"$" + variable.name()
                                    + "\" with one dollar sign"));
        }
    }

    /** Removes tasks whose predecessors are gone. From any that remains, going back along links ends in a cycle. */
    private void cycles(TaskList list) {
        Map<String, Integer> waiting = new LinkedHashMap<>();
        list.all().stream()
                .filter(task -> !task.after().isEmpty())
                .forEach(task -> waiting.put(task.name(), task.after().size()));
        Deque<String> free = list.all().stream()
                .filter(task -> task.after().isEmpty())
                .map(TaskDefinition::name)
                .collect(Collectors.toCollection(ArrayDeque::new));
        while (!free.isEmpty()) {
            for (Link link : list.outgoing(free.pop())) {
                if (waiting.containsKey(link.to()) && waiting.merge(link.to(), -1, Integer::sum) == 0) {
                    waiting.remove(link.to());
                    free.push(link.to());
                }
            }
        }
        Set<String> seen = new HashSet<>();
        for (String start : waiting.keySet()) {
            List<String> trail = new ArrayList<>();
            Optional<String> at = Optional.of(start);
            while (at.isPresent() && seen.add(at.get())) {
                trail.add(at.get());
                at = list.find(at.get()).orElseThrow().after().stream()
                        .map(Link::from)
                        .filter(waiting::containsKey)
                        .findFirst();
            }
            at.filter(trail::contains).ifPresent(first -> {
                List<String> cycle = trail.subList(trail.indexOf(first), trail.size());
                faults.error(
                        list.find(first).orElseThrow().place(),
                        "these tasks form a cycle: "
                                + cycle.stream().limit(MAX_CYCLE_SHOWN).collect(Collectors.joining(" after "))
                                + (cycle.size() > MAX_CYCLE_SHOWN ? " after ..." : "") + " after " + first
                                + "; remove one link");
            });
        }
    }

    private final class BodyCheck implements Body.Visitor {
        private final TaskDefinition task;
        private final DeclaredNames names;
        private final Place place;

        BodyCheck(TaskDefinition task, DeclaredNames names) {
            this.task = task;
            this.names = names;
            this.place = task.place();
        }

        @Override
        public void other(Body body) {}

        @Override
        public void session(Session session) {
            new SessionValidator(folder, task, session, names, faults).validate();
            new RealTimeValidator(folder, session, place, faults).validate();
        }

        @Override
        public void decision(Body.Decision decision) {
            names.check(decision.condition(), ValueType.BOOLEAN, "a decision", place);
        }

        @Override
        public void assign(Body.Assign assign) {
            for (Body.Assignment each : assign.assignments()) {
                names.assigned(each.variable(), each.place())
                        .ifPresent(
                                variable -> names.check(each.value(), variable.type(), variable.name(), each.place()));
            }
        }

        @Override
        public void timer(Body.Timer timer) {
            timer.expressions().forEach(until -> names.check(until, ValueType.TIMESTAMP, "until", place));
        }

        @Override
        public void fileWait(Body.FileWait wait) {
            if (wait.connection() != null) {
                SessionValidator.connection(folder, wait.connection(), SessionValidator.LOCATION, place, faults);
            }
        }

        @Override
        public void eventWait(Body.EventWait wait) {
            if (!raised.contains(wait.event())) {
                faults.warning(
                        place,
                        "no task raises " + wait.event() + ", so this wait never succeeds"
                                + Spelling.hint(wait.event(), raised));
            }
        }

        @Override
        public void worklet(Body.Worklet worklet) {
            for (int at = 0; at < worklet.arguments().size(); at++) {
                names.check(worklet.arguments().get(at), worklet.bound().get(at));
            }
        }

        @Override
        public void forEach(ForEach loop) {
            String connection = loop.items().connection();
            if (connection != null) {
                SessionValidator.connection(
                        folder,
                        connection,
                        loop.query().isPresent() ? SessionValidator.DATABASE : SessionValidator.LOCATION,
                        place,
                        faults);
            }
            loop.query().ifPresent(query -> {
                SessionValidator.sql(query, names, faults);
                Sql.VARIABLE
                        .matcher(query.text())
                        .results()
                        .forEach(name -> names.checkNotSecret(name.group(1), place));
            });
            if (loop.items() instanceof ForEach.Listed listed) {
                for (int at = 0; at < listed.values().size(); at++) {
                    names.check(
                            listed.values().get(at),
                            loop.names().get(at % loop.names().size()));
                }
            }
            if (loop.items() instanceof ForEach.Range range) {
                Variable item = loop.names().get(0);
                Stream.of(range.from(), range.to()).forEach(bound -> names.check(bound, item));
                if (item.type() != ValueType.INTEGER && item.type() != ValueType.DATE) {
                    faults.error(place, "from and to count integers or dates; remove type");
                }
            }
            loop.tasks().all().stream()
                    .filter(inner -> inner.name().matches("\\d+"))
                    .forEach(inner -> faults.error(
                            inner.place(), "inside a loop a number names an iteration; give this task another name"));
        }

        @Override
        public void call(Body.Call call) {
            Optional<WorkflowDefinition> callee = other(call.workflow());
            for (Argument argument : call.arguments()) {
                Optional<Variable> wanted = callee.flatMap(found -> found.variable(argument.name()));
                names.check(argument, wanted.orElse(null));
            }
            callee.ifPresent(found -> found.faultsOf(call).forEach(fault -> faults.error(place, fault)));
        }

        @Override
        public void workflowWait(Body.WorkflowWait wait) {
            other(wait.workflow());
            wait.expressions().forEach(date -> names.check(date, ValueType.DATE, "date", place));
        }

        /** Only a cluster knows one of another folder. */
        private Optional<WorkflowDefinition> other(String name) {
            if (!name.matches("([^/]+/)?[^/]+")) {
                faults.error(place, "a workflow is named FOLDER/WORKFLOW, or by its name alone in the same folder");
            } else if (!name.contains("/") && folder.workflow(name).isEmpty()) {
                faults.unknown(
                        place,
                        "this folder has no workflow " + name + " (one of another folder is named FOLDER/" + name + ")",
                        name,
                        folder.workflows().keySet());
            }
            return folder.workflow(name);
        }

        @Override
        public void tryBlock(Body.Try block) {
            block.handlers().all().stream()
                    .filter(handler -> block.tasks().find(handler.name()).isPresent())
                    .forEach(handler ->
                            faults.error(handler.place(), handler.name() + " is in both tasks and catch; rename one"));
        }

        @Override
        public void command(Body.Command command) {
            command.commands().forEach(each -> pasted(each, task.path(), place));
        }
    }
}
