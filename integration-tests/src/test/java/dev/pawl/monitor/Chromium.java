package dev.pawl.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Suppliers;
import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import dev.pawl.client.Login;
import dev.pawl.harness.Command;
import dev.pawl.harness.Programs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The machine's own Chromium, on the monitor. With -Dscreenshots=DIR it keeps pictures of what it saw. */
public final class Chromium implements AutoCloseable {
    private static final int PATIENCE_MILLIS = Integer.getInteger("patience", 60_000);

    private static final Supplier<String> AXE = Suppliers.memoize(() -> {
        MonitorCodeTest.check();
        return Command.read(Command.CHECKOUT.resolve("integration-tests/monitor/node_modules/axe-core/axe.min.js"));
    });
    private static final String SERIOUS = """
            async () => (await axe.run({resultTypes: ['violations']})).violations
              .filter(rule => ['serious', 'critical'].includes(rule.impact))
              .map(rule => `${rule.id}: ${rule.nodes[0].html} ${rule.nodes[0].failureSummary}`)""";
    /** What sticks out of its card or its dialog, where nothing scrolls. */
    private static final String CUT_OFF = """
            [...document.querySelectorAll('html, .card, dialog')].filter(box => box.scrollWidth > box.clientWidth + 1)
              .map(box => box.ariaLabel ?? box.className)""";

    private final Playwright playwright;
    private final Browser browser;
    private final List<String> faults = new ArrayList<>();

    public Chromium() {
        Path program = Programs.need("chromium");
        playwright = Playwright.create(
                new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
        browser = playwright
                .chromium()
                .launch(new BrowserType.LaunchOptions()
                        .setExecutablePath(program)
                        .setArgs(List.of(
                                "--disable-gpu",
                                "--disable-quic",
                                "--disable-background-networking",
                                "--disable-component-update")));
        PlaywrightAssertions.setDefaultAssertionTimeout(PATIENCE_MILLIS);
    }

    /** A window with no cookies, which has sent the login form. */
    public Page logIn(String httpAddress, Login login) {
        return logIn(open(httpAddress), login);
    }

    /** A window with no cookies, on the login form. */
    public Page open(String httpAddress) {
        return openAt("http://" + httpAddress + "/");
    }

    /** It takes any certificate. */
    Page openAt(String url) {
        Page page = browser.newPage(new Browser.NewPageOptions()
                .setViewportSize(1360, 800)
                .setLocale("en-GB")
                .setIgnoreHTTPSErrors(true));
        page.setDefaultTimeout(PATIENCE_MILLIS);
        page.onPageError(faults::add);
        page.onConsoleMessage(message -> {
            if (message.text().contains("Content Security Policy")) {
                faults.add(message.text());
            }
        });
        page.onRequest(request -> {
            if (!request.url().matches("https?://127\\.0\\.0\\.1:.*")) {
                faults.add("asked another host for " + request.url());
            }
        });
        page.navigate(url);
        return page;
    }

    public Page logIn(Page page, Login login) {
        page.getByLabel("User").fill(login.user());
        page.getByLabel("Password").fill(login.secret());
        page.keyboard().press("Enter");
        page.locator("header, [role=alert]").waitFor();
        return page;
    }

    public static Locator button(Locator within, String name) {
        return within.getByRole(
                AriaRole.BUTTON, new Locator.GetByRoleOptions().setName(name).setExact(true));
    }

    /** By a part of its name. */
    static Locator link(Locator within, String name) {
        return within.getByRole(AriaRole.LINK, new Locator.GetByRoleOptions().setName(name));
    }

    /** Presses a button, and the one of the same name in the dialog that it opens. */
    static void confirm(Locator within, String verb) {
        button(within, verb).click();
        submit(within.page(), verb);
    }

    static void submit(Page page, String verb) {
        button(page.locator("dialog"), verb).click();
        PlaywrightAssertions.assertThat(page.locator("dialog")).hasCount(0);
    }

    public static Locator region(Page page, String name) {
        return page.getByRole(
                AriaRole.REGION, new Page.GetByRoleOptions().setName(name).setExact(true));
    }

    /** Script errors, breaches of the content security policy, and requests to other hosts. */
    public List<String> faults() {
        return faults;
    }

    /** Wide in light colours, and narrow in dark ones: axe must find nothing serious, and nothing may be cut off. */
    void look(Page page, String name) {

        if (page.evaluate("typeof axe").equals("undefined")) {
            page.evaluate(AXE.get() + ";0");
        }
        inspect(page, name + "-narrow", 390, ColorScheme.DARK);
        inspect(page, name, 1360, ColorScheme.LIGHT);
    }

    private static void inspect(Page page, String name, int width, ColorScheme scheme) {
        page.setViewportSize(width, 800);
        page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(scheme));
        picture(page, name);
        assertThat((List<?>) page.evaluate(CUT_OFF)).as("cut off in %s", name).isEmpty();
        assertThat((List<?>) page.evaluate(SERIOUS))
                .as("accessibility of %s", name)
                .isEmpty();
    }

    private static void picture(Page page, String name) {
        String directory = System.getProperty("screenshots");
        if (directory != null) {
            page.screenshot(new Page.ScreenshotOptions().setFullPage(true).setPath(Path.of(directory, name + ".png")));
        }
    }

    @Override
    public void close() {
        playwright.close();
    }
}
