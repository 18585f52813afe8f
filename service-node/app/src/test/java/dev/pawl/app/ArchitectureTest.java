package dev.pawl.app;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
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
import java.util.function.BiPredicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    /** What each package may use. It may also use what those use. */
    private static final Map<String, List<String>> USES = Map.ofEntries(
            Map.entry("v1", List.of()),
            Map.entry("api", List.of("v1")),
            Map.entry("client", List.of("api")),
            Map.entry("ids", List.of()),
            Map.entry("threads", List.of()),
            Map.entry("wire", List.of("api", "ids")),
            Map.entry("spi", List.of()),
            Map.entry("connectors", List.of("spi")),
            Map.entry("expression", List.of("spi")),
            Map.entry("definition", List.of("expression")),
            Map.entry("access", List.of("wire", "threads")),
            Map.entry("storage", List.of("wire")),
            Map.entry("engine", List.of("definition", "access")),
            Map.entry("coordination", List.of("wire", "threads")),
            Map.entry("session", List.of("definition", "storage", "access")),
            Map.entry("runner", List.of("session")),
            Map.entry("worker", List.of("storage", "coordination", "access")),
            Map.entry("master", List.of("engine", "storage", "coordination")),
            Map.entry("logins", List.of("api")),
            Map.entry("hub", List.of("client", "definition")),
            Map.entry("gateway", List.of("storage", "coordination", "logins", "hub")),
            Map.entry("powercenter", List.of("definition")),
            Map.entry("app", List.of("runner", "worker", "master", "gateway", "powercenter")));

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/") && !location.contains("-tests.jar"))
            .importPackages("dev.pawl");

    @Test
    void packagesUseOnlyWhatTheTableAllows() {
        assertThat(CLASSES.stream().map(ArchitectureTest::part).distinct())
                .containsExactlyInAnyOrderElementsOf(USES.keySet());
        assertThat(uses((user, used) -> !reachableFrom(part(user)).contains(part(used))))
                .isEmpty();
    }

    @Test
    void noPackagesUseEachOther() {
        slices().matching("dev.pawl.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void nothingOutsideAConnectorNamesIt() throws IOException {
        assertThat(uses((user, used) ->
                        part(used).equals("connectors") && !connector(user).equals(connector(used))))
                .isEmpty();
        // Nor by reflection, in a comment, or through a constant, of which the compiler leaves no trace.
        assertThat(sources()
                        .filter(file -> file.toString().contains("/src/main/"))
                        .flatMap(file -> Pattern.compile("dev\\.pawl\\.connectors\\.\\w+")
                                .matcher(text(file))
                                .results()
                                .map(MatchResult::group)
                                .filter(named -> !file.toString().contains(named.replace('.', '/')))
                                .map(named -> file + " names " + named)))
                .isEmpty();
    }

    @Test
    void onlyConnectorsUseDriversAndOnlyMappingsDuckDb() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.pawl.connectors..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.postgresql..", "org.mariadb..", "org.sqlite..", "jakarta.jms..", "org.apache.activemq..")
                .check(CLASSES);
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.pawl.session.mapping")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.duckdb..", "org.apache.arrow..")
                .check(CLASSES);
    }

    @Test
    void sessionsKeepNoStateInStaticVariables() {
        fields().that()
                .areStatic()
                .and()
                .areDeclaredInClassesThat()
                .resideInAnyPackage("dev.pawl.session..", "dev.pawl.connectors..", "dev.pawl.spi..")
                // ANTLR writes its tables of names so.
                .and()
                .doNotHaveFullName("dev.pawl.connectors.cobol.grammar.CopybookLexer.channelNames")
                .and()
                .doNotHaveFullName("dev.pawl.connectors.cobol.grammar.CopybookLexer.modeNames")
                .should()
                .beFinal()
                .check(CLASSES);
    }

    @Test
    void noTwoClassesShareAName() throws IOException {
        assertThat(sources()
                        .filter(file -> file.toString().contains("/src/main/"))
                        .map(file -> file.getFileName().toString())
                        .filter(name -> !name.equals("package-info.java")))
                .doesNotHaveDuplicates();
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

    private static Set<String> uses(BiPredicate<JavaClass, JavaClass> forbidden) {
        Set<String> found = new TreeSet<>();
        for (JavaClass user : CLASSES) {
            user.getDirectDependenciesFromSelf().stream()
                    .map(dependency -> dependency.getTargetClass().getBaseComponentType())
                    .filter(used -> used.getPackageName().startsWith("dev.pawl.") && forbidden.test(user, used))
                    .forEach(used -> found.add(user.getName() + " uses " + used.getName()));
        }
        return found;
    }

    private static Stream<Path> sources() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("../.."))) {
            return files.filter(file -> file.toString().matches("../../service-.*\\.java")).toList().stream();
        }
    }

    private static String text(Path file) {
        return Assertions.contentOf(file.toFile(), StandardCharsets.UTF_8);
    }

    private static String part(JavaClass type) {
        return type.getPackageName().split("\\.")[2];
    }

    private static Set<String> reachableFrom(String part) {
        Set<String> reachable = new TreeSet<>(Set.of(part));
        USES.get(part).forEach(used -> reachable.addAll(reachableFrom(used)));
        return reachable;
    }

    private static String connector(JavaClass type) {
        return type.getPackageName().replaceFirst("^(dev\\.pawl\\.connectors\\.\\w+).*", "$1");
    }
}
