//! The affine transforms of nodes and instances, in double precision.

use gltf::json::Node;

use crate::geom::Vec3;

#[derive(Clone, Copy)]
pub struct Transform {
    /// These are where the x, y and z axes go.
    axes: [Vec3; 3],
    translation: Vec3,
}

impl Transform {
    pub const IDENTITY: Self = Self {
        axes: [Vec3::new(1.0, 0.0, 0.0), Vec3::new(0.0, 1.0, 0.0), Vec3::new(0.0, 0.0, 1.0)],
        translation: Vec3::new(0.0, 0.0, 0.0),
    };

    /// This turns glTF's axes, which have y up, into those of Blender, which have z up.
    pub const Z_UP: Self = Self {
        axes: [Vec3::new(1.0, 0.0, 0.0), Vec3::new(0.0, 0.0, 1.0), Vec3::new(0.0, -1.0, 0.0)],
        ..Self::IDENTITY
    };

    pub fn of(node: &Node) -> Self {
        if let Some(matrix) = node.matrix.map(|matrix| matrix.map(f64::from)) {
            let [x, y, z, translation] =
                [0, 4, 8, 12].map(|first| Vec3::new(matrix[first], matrix[first + 1], matrix[first + 2]));
            return Self { axes: [x, y, z], translation };
        }
        Self::new(
            node.translation.map(|values| values.map(f64::from)),
            node.rotation.map(|values| values.0.map(f64::from)),
            node.scale.map(|values| values.map(f64::from)),
        )
    }

    /// It scales, then rotates by a quaternion whose real part is last, and then translates.
    pub fn new(translation: Option<[f64; 3]>, rotation: Option<[f64; 4]>, scale: Option<[f64; 3]>) -> Self {
        let ([x, y, z, w], scale) = (rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]), scale.unwrap_or([1.0; 3]));
        // Dividing by the squared length makes up for a quaternion that rounding has left a little off one.
        let (imaginary, twice) = (Vec3::new(x, y, z), 2.0 / (x * x + y * y + z * z + w * w));
        let axes = std::array::from_fn(|axis| {
            let (unit, across) = (Self::IDENTITY.axes[axis], imaginary.cross(Self::IDENTITY.axes[axis]));
            Vec3::default()
                .along(unit.along(across, twice * w).along(imaginary.cross(across), twice), scale[axis])
        });
        Self { axes, translation: translation.map_or(Vec3::default(), |[x, y, z]| Vec3::new(x, y, z)) }
    }

    fn apply_from(&self, origin: Vec3, Vec3 { x, y, z }: Vec3) -> Vec3 {
        origin.along(self.axes[0], x).along(self.axes[1], y).along(self.axes[2], z)
    }

    pub fn apply(&self, point: Vec3) -> Vec3 {
        self.apply_from(self.translation, point)
    }

    /// Returns the transform that applies `inner` first, and then this one.
    pub fn after(&self, inner: &Self) -> Self {
        Self {
            axes: inner.axes.map(|axis| self.apply_from(Vec3::default(), axis)),
            translation: self.apply(inner.translation),
        }
    }

    /// Whether the determinant is negative.
    pub fn is_mirrored(&self) -> bool {
        let (normal, z) = (self.axes[0].cross(self.axes[1]), self.axes[2]);
        normal.x * z.x + normal.y * z.y + normal.z * z.z < 0.0
    }
}
