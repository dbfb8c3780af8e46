//! Named devices, viewports and networks.

pub struct Device {
    pub name: &'static str,
    pub size: (u32, u32),
    pub scale: f64,
    /// The device model, as the user agent names it.
    model: &'static str,
}

const fn device(name: &'static str, size: (u32, u32), scale: f64, model: &'static str) -> Device {
    Device { name, size, scale, model }
}

pub const DEVICES: &[Device] = &[
    device("iphone-se", (375, 667), 2.0, "iPhone"),
    device("iphone-14", (390, 844), 3.0, "iPhone"),
    device("iphone-15", (393, 852), 3.0, "iPhone"),
    device("iphone-15-pro-max", (430, 932), 3.0, "iPhone"),
    device("iphone-16-pro", (402, 874), 3.0, "iPhone"),
    device("ipad-mini", (768, 1024), 2.0, "iPad"),
    device("ipad-pro-11", (834, 1194), 2.0, "iPad"),
    device("pixel-7", (412, 915), 2.625, "Pixel 7"),
    device("galaxy-s24", (360, 780), 3.0, "SM-S921B"),
];

pub const VIEWPORTS: &[(&str, (u32, u32))] =
    &[("desktop", (1440, 900)), ("tablet", (834, 1112)), ("mobile", (390, 844))];

/// DevTools' throttling presets: latency in milliseconds, then kilobits a second down and up.
pub const NETWORKS: &[(&str, [f64; 3])] = &[
    ("slow-3g", [2000.0, 400.0, 400.0]),
    ("fast-3g", [562.5, 1440.0, 675.0]),
    ("slow-4g", [562.5, 1440.0, 675.0]),
    ("fast-4g", [165.0, 8100.0, 1350.0]),
];

impl Device {
    /// `None` for an iPhone or iPad.
    pub fn android_model(&self) -> Option<&str> {
        (!self.model.starts_with("iP")).then_some(self.model)
    }

    pub fn user_agent(&self) -> String {
        let model = self.model;
        let safari =
            "like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1";
        match model {
            "iPhone" => format!("Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 {safari}"),
            "iPad" => format!("Mozilla/5.0 (iPad; CPU OS 18_5 {safari}"),
            _ => format!(
                "Mozilla/5.0 (Linux; Android 14; {model}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/150.0.0.0 Mobile Safari/537.36"
            ),
        }
    }
}
