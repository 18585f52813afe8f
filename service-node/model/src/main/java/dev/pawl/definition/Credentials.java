package dev.pawl.definition;

import com.google.common.collect.Iterables;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.PasswordSource;
import dev.pawl.spi.SecretFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a folder says that its passwords and private keys are.
 *
 * @param variables of the nodes' environment
 * @param files absolute paths. The script of a {@code password-command} counts, since it may hold the vault's token.
 */
public record Credentials(Set<String> variables, Set<String> files) {
    public static Credentials of(Folder folder, String workDirectory) {
        List<PasswordSource> passwords = new ArrayList<>();
        List<@Nullable String> files = new ArrayList<>();
        for (Endpoint connection : folder.connections().values()) {
            passwords.add(connection.password());
            Iterables.filter(connection.options().values().values(), SecretFile.class)
                    .forEach(key -> files.add(key.path()));
        }
        folder.workflows().values().stream()
                .flatMap(workflow -> workflow.allTasks().stream())
                .flatMap(task -> task.session().stream())
                .forEach(session -> {
                    session.sources(Source.File.class).stream()
                            .flatMap(source ->
                                    Stream.ofNullable(source.wrapping().pgp()))
                            .forEach(pgp -> {
                                passwords.add(pgp.passphrase());
                                files.add(pgp.keyFile());
                            });
                    session.withRejectsTarget().targets(Target.File.class).values().stream()
                            .flatMap(target ->
                                    Stream.ofNullable(target.wrapping().pgp()))
                            .forEach(pgp -> {
                                passwords.add(pgp.passphrase());
                                files.add(pgp.signerFile());
                            });
                });
        for (PasswordSource password : passwords) {
            files.add(password.file());
            Stream.ofNullable(password.command())
                    .map(command -> command.strip().split("\\s+", 2)[0])
                    .filter(program -> program.contains("/"))
                    .forEach(files::add);
        }
        Stream<String> variables = Stream.concat(
                passwords.stream().map(PasswordSource::variable),
                folder.workflows().values().stream()
                        .flatMap(workflow -> workflow.notifications().stream())
                        .flatMap(notification -> Stream.ofNullable(notification.webhook()))
                        .map(Notification.Webhook::urlEnv));
        return new Credentials(
                sorted(variables.filter(Objects::nonNull)),
                sorted(files.stream()
                        .flatMap(Stream::ofNullable)
                        .filter(file -> file.indexOf(0) < 0)
                        .map(file -> file.startsWith("/") ? file : workDirectory + "/" + file)));
    }

    private static Set<String> sorted(Stream<String> names) {
        return names.collect(Collectors.toCollection(TreeSet::new));
    }
}
