package dev.pawl;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.File;
import java.nio.file.Files;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    /** What each package may use. It may also use what those use, and the packages that are open to all. */
    private static final Map<String, List<String>> USES = Map.ofEntries(
            Map.entry("expression", List.of()),
            Map.entry("definition", List.of("expression")),
            Map.entry("access", List.of()),
            Map.entry("engine", List.of("definition", "access")),
            Map.entry("storage", List.of()),
            Map.entry("coordination", List.of()),
            Map.entry("session", List.of("definition", "storage", "access")),
            Map.entry("runner", List.of("session")),
            Map.entry("worker", List.of("storage", "coordination", "access")),
            Map.entry("master", List.of("engine", "storage", "coordination")),
            Map.entry("gateway", List.of("storage", "coordination")),
            Map.entry("powercenter", List.of("definition")),
            Map.entry("app", List.of("runner", "worker", "master", "gateway", "powercenter")));

    private static final Set<String> OPEN_TO_ALL = Set.of("v1", "client", "wire", "threads");

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/")
                    && OPEN_TO_ALL.stream().noneMatch(open -> location.contains("/dev/pawl/" + open + "/")))
            .importPackages("dev.pawl");

    @Test
    void packagesUseOnlyWhatTheTableAllows() {
        Set<String> breaches = new TreeSet<>();
        for (JavaClass user : CLASSES) {
            assertThat(USES).containsKey(part(user));
            Set<String> allowed = reachableFrom(part(user));
            user.getDirectDependenciesFromSelf().stream()
                    .map(dependency -> dependency.getTargetClass().getBaseComponentType())
                    .filter(used -> used.getPackageName().startsWith("dev.pawl.") && !allowed.contains(part(used)))
                    .forEach(used -> breaches.add(user.getName() + " uses " + used.getName()));
        }
        assertThat(CLASSES).isNotEmpty();
        assertThat(breaches).isEmpty();
    }

    @Test
    void engineHasNoFileThreadClockOrChance() {
        noClasses()
                .that()
                .resideInAPackage("dev.pawl.engine..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.nio.channels..", "java.net..", "java.sql..")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(
                        Files.class,
                        File.class,
                        Thread.class,
                        Executor.class,
                        Clock.class,
                        Random.class,
                        ThreadLocalRandom.class)
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(Instant.class, "now")
                .orShould()
                .callMethod(Math.class, "random")
                .orShould()
                .callMethod(UUID.class, "randomUUID")
                .allowEmptyShould(true)
                .check(CLASSES);
    }

    @Test
    void nodeLoadsNoDataLibraryThatCouldCrashIt() {
        noClasses()
                .that()
                .resideOutsideOfPackages("dev.pawl.session..", "dev.pawl.runner..", "dev.pawl.app..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.duckdb..",
                        "org.apache.arrow..",
                        "org.postgresql..",
                        "org.mariadb..",
                        "org.sqlite..",
                        "jakarta.jms..")
                .check(CLASSES);
    }

    private static String part(JavaClass type) {
        return type.getPackageName().split("\\.")[2];
    }

    private static Set<String> reachableFrom(String part) {
        Set<String> reachable = new TreeSet<>(OPEN_TO_ALL);
        reachable.add(part);
        USES.get(part).forEach(used -> reachable.addAll(reachableFrom(used)));
        return reachable;
    }
}
