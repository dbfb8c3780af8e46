//! `Browser` and `Storage`. Without a context, a call is about the profile itself.

use firn_core::cookies::Cookie;

use crate::command::{commands, payloads};

payloads! {
    Version { product: String, user_agent: String }
    Window { window_id: i64, bounds: WindowBounds }
    WindowBounds { left: i64, top: i64, width: i64 }
    Cookies { cookies: Vec<Cookie> }
}

commands! {
    version() -> Version = "Browser.getVersion" {};
    close() = "Browser.close" {};
    window_of(target: &str) -> Window = "Browser.getWindowForTarget" {"targetId": target};
    resize_window(window: i64, width: u32, height: u32) =
        "Browser.setWindowBounds" {"windowId": window, "bounds": {"width": width, "height": height}};
    place_window(window: i64, corner: (i64, i64), size: (u32, u32)) = "Browser.setWindowBounds" {
        "windowId": window, "bounds": {"left": corner.0, "top": corner.1, "width": size.0, "height": size.1},
    };
    /// With a folder, each file is named by its download's id. Without one, the browser uses its own folder.
    download_to(folder: Option<&str>, context: Option<&str>) = "Browser.setDownloadBehavior" {
        "behavior": if folder.is_some() { "allowAndName" } else { "default" }, "downloadPath": folder, "eventsEnabled": true,
        "browserContextId": context,
    };
    cancel_download(guid: &str, context: Option<&str>) = "Browser.cancelDownload" {"guid": guid, "browserContextId": context};
    set_permission(origin: &str, name: &str, granted: bool, context: Option<&str>) = "Browser.setPermission" {
        "origin": origin, "permission": {"name": name}, "setting": if granted { "granted" } else { "denied" }, "browserContextId": context,
    };
    reset_permissions(context: Option<&str>) = "Browser.resetPermissions" {"browserContextId": context};
    cookies(context: Option<&str>) -> Cookies = "Storage.getCookies" {"browserContextId": context};
    set_cookies(cookies: &[Cookie], context: Option<&str>) = "Storage.setCookies" {"cookies": cookies, "browserContextId": context};
    clear_cookies(context: Option<&str>) = "Storage.clearCookies" {"browserContextId": context};
    /// Clears all that an origin stores beside local storage and cookies.
    clear_databases(origin: &str) = "Storage.clearDataForOrigin" {
        "origin": origin, "storageTypes": "indexeddb,file_systems,cache_storage,service_workers,storage_buckets",
    };
    clear_service_workers(origin: &str) = "Storage.clearDataForOrigin" {"origin": origin, "storageTypes": "service_workers"};
}
