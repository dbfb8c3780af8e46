//! Maps points between a frame and the four corners at which its parent draws it, perspective included.

use firn_protocol::geometry::Point;

/// A projective map, as a 3×3 matrix by rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Projection([[f64; 3]; 3]);

impl Projection {
    /// From a viewport of `size` onto `quad`: x and y of each corner, clockwise from the top left.
    pub fn onto(quad: [f64; 8], size: Point) -> Self {
        let [x0, y0, x1, y1, x2, y2, x3, y3] = quad;
        let (skew_x, skew_y) = (x0 - x1 + x2 - x3, y0 - y1 + y2 - y3);
        let area = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
        let g = (skew_x * (y3 - y2) - skew_y * (x3 - x2)) / area;
        let h = (skew_y * (x1 - x2) - skew_x * (y1 - y2)) / area;
        let unit =
            [[x1 - x0 + g * x1, x3 - x0 + h * x3, x0], [y1 - y0 + g * y1, y3 - y0 + h * y3, y0], [g, h, 1.0]];
        Self(unit.map(|[across, down, offset]| [across / size.x, down / size.y, offset]))
    }

    /// The adjugate, which is the inverse up to a factor that `apply` divides out.
    pub fn inverse(self) -> Self {
        let at = |row: usize, column: usize| self.0[row % 3][column % 3];
        let cofactor = |row, column| {
            at(row + 1, column + 1) * at(row + 2, column + 2)
                - at(row + 1, column + 2) * at(row + 2, column + 1)
        };
        Self(std::array::from_fn(|row| std::array::from_fn(|column| cofactor(column, row))))
    }

    /// `None` where the frame is drawn edge-on or not at all.
    pub fn apply(self, point: Point) -> Option<Point> {
        let [x, y, scale] = self.0.map(|[across, down, offset]| across * point.x + down * point.y + offset);
        Some(Point { x: x / scale, y: y / scale }).filter(|point| point.x.is_finite() && point.y.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn corners_meet_corners_in_both_directions() {
        let quad = [10.0, 20.0, 200.0, 60.0, 180.0, 150.0, 30.0, 220.0];
        let projection = Projection::onto(quad, (300.0, 100.0).into());
        for (index, corner) in
            [(0.0, 0.0), (300.0, 0.0), (300.0, 100.0), (0.0, 100.0)].map(Point::from).into_iter().enumerate()
        {
            let drawn = projection.apply(corner).unwrap();
            let back = projection.inverse().apply(drawn).unwrap();
            assert!((drawn.x - quad[index * 2]).hypot(drawn.y - quad[index * 2 + 1]) < 1e-6);
            assert!((back.x - corner.x).hypot(back.y - corner.y) < 1e-6);
        }
    }

    #[test]
    fn a_flat_frame_has_no_points() {
        assert_eq!(Projection::onto([0.0; 8], (1.0, 1.0).into()).apply(Point::default()), None);
    }
}
